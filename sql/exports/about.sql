-- The workbook's first sheet. Takes the currency, the time zone and the months.

select
    unnest(['Currency', 'Time zone', 'Months', 'Blank cells', 'Costs', 'Closed months', 'History']) as subject,
    unnest([
        $1, $2 || ' (the bill sheets are in UTC)', $3,
        'Unknown or not applicable, never 0',
        'Logged usage at the ledger''s rates, without unpriced_tokens',
        'As they now stand; closed_months has the signed totals',
        'An allocation; basis says whether measured or inferred'
    ]) as meaning
