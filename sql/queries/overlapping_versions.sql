-- Rewritten files that still have earlier records from the time their new content covers: probably corrections.

with versions as (
    select
        facts.file_id,
        facts.file_version = files.file_version as is_last,
        files.file,
        facts.logged_at
    from facts
    inner join files on facts.file_id = files.file_id
    where facts.file_id in (select unnest(getvariable('reread_files')))
)

select distinct file
from versions
qualify
    not is_last
    and logged_at between min(logged_at) filter (where is_last) over (partition by file_id)
    and max(logged_at) filter (where is_last) over (partition by file_id)
order by file
