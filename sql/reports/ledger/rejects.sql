-- The commonest reasons for rejecting a record, each with its first place. A reject has no date, so no month.

select
    field,
    reason,
    count(*) as records,
    min({ 'file': file, 'line': line }) as first_place,
    sum(count(*)) over () as all_records
from rejects
group by field, reason
order by records desc, field asc, reason asc
limit 10
