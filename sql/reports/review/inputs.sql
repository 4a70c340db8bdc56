-- The 100 files with the most records in each month, and its bills.
-- A file that also holds later records is still growing, so its checksum is not this month's to quote.
-- noqa: disable=RF02

with quarter_hours as (
    select
        file_id,
        has_zone,
        epoch_us(logged_at) // 900000000 as quarter_hour,
        count(*) as records
    from facts
    where logged_at >= getvariable('review_from') - 1
    group by all
),

logs as (
    select
        file_id,
        last_day(cast(case
            when has_zone then to_timestamp(quarter_hour * 900) at time zone settings.timezone
            else make_timestamp(quarter_hour * 900000000)
        end as date)) as month_end,
        sum(records) as records,
        month_end = max(month_end) over (partition by file_id) as is_last_month
    from quarter_hours
    cross join settings
    group by file_id, month_end
),

held as (
    select
        logs.month_end,
        files.file,
        files.log_format,
        logs.records,
        case when logs.is_last_month then files.checksum end as checksum
    from logs
    inner join files on logs.file_id = files.file_id
    union all
    select distinct
        ranked.month_end,
        files.file,
        files.log_format,
        null as records,
        files.checksum
    from bill_exports
    inner join files on bill_exports.file = files.file and files.unloaded_by is null
    inner join ranked_workloads as ranked
        on ranked.series = 1 and bill_exports.first_day <= ranked.month_end
        and bill_exports.last_day >= date_trunc('month', ranked.month_end)
)

select
    *,
    count(*) over (partition by month_end) as all_files
from held
qualify row_number() over (partition by month_end order by records desc nulls first, file asc, checksum asc) <= 100
order by month_end, records is null, file, checksum, records
