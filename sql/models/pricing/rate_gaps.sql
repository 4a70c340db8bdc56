-- Each day's usage that rates.csv does not price, with the place in that file where its rate belongs.
-- store: view
-- noqa: disable=RF02

select
    daily_usage.* exclude (contract_line),
    contract_places.* exclude (card_id),
    (
        select ledger_info.value from ledger_info
        where ledger_info.name = 'rates_header'
    ) as rates_header
from daily_usage
inner join contract_places on daily_usage.card_id = contract_places.card_id
where daily_usage.rate_source <> 'contract'
