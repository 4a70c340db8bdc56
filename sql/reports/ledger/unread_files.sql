-- Files that were offered but could not be read, or are in no known format.

select
    file,
    problem,
    count(*) over () as all_files
from files
where unloaded_by is null and problem is not null
order by file, problem
limit 10
