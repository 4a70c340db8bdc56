-- Whether the ledger holds logs of several formats, which a slice of it cannot tell.

with formats as (
    select distinct log_format from facts
)

select count(*) > 1 as is_mixed from formats
