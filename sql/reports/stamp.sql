-- What can change a page without changing a figure in the ledger: the time asked for, and the files offered.

select
    getvariable('as_of') as as_of,
    sum(hash(file, checksum, size_bytes, problem, unloaded_by)) as files,
    (select count(*) from rejected_records) as rejects
from files
