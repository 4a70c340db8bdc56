-- Files that were offered but could not be read, or not to their end.

select
    file,
    problem,
    count(*) over () as all_files
from source_files
where not is_unloaded and (problem is not null or (log_format is null and size_bytes > 0))
order by file, problem
limit 10
