-- The usage and cost files of OpenAI's dashboard. A column that a file lacks is null; an empty cell is not.
-- noqa: disable=AM04, ST03

with results as (
    select
        *,
        case when amount_value is not null then 'cost' when output_tokens is not null then 'usage' end as report,
        start_time as starts,
        end_time as ends,
        amount_value as amount,
        amount_currency as currency,
        cast(null as varchar) as list_amount,
        cast(null as bigint) as page_number,
        false as has_more
    from table_records
    where report is not null or problem is not null
)

select * from openai_records('results')
