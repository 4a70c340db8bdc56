-- The commonest reasons for rejecting a record, each with its first place. A reject has no date, so no month.

select
    field,
    reason,
    count(*) as records,
    min(file) as file,
    arg_min(line, (file, line)) as line,
    sum(count(*)) over () as all_records
from rejects
group by field, reason
order by records desc, field asc, reason asc
limit 10
