-- Drops from the slice just read the records of calls that were pruned: their totals are in the ledger already.
-- noqa: disable=LT02, LT09, LT11, LT14, PRS, RF02

-- What an erased conversation logs later counts, under another name. Its old records are known by the old one.
update checked_records
set
    conversation_ref = erased_name(conversation_ref),
    -- Codex names a call and its trace after the thread.
    request_id = if(
        log_format = 'codex', replace(request_id, conversation_ref, erased_name(conversation_ref)), request_id
    ),
    notes = if(log_format = 'codex', replace(notes, conversation_ref, erased_name(conversation_ref)), notes)
where
    erased_print(checked_records.conversation_ref) in (select pruned_prints.print from pruned_prints)
    and place_print(checked_records) not in (select pruned_prints.print from pruned_prints)
    and not coalesce(id_print(checked_records) in (select pruned_prints.print from pruned_prints), false);

create or replace temp table known_records as
with printed as (
    select
        records.rowid as place,
        records.file_id,
        records.request_id is null and records.conversation_ref is null as is_nameless,
        records.web_searches > 0 or records.file_searches > 0 as has_searches,
        place_print(records) as by_place,
        id_print(records) as by_id
    from checked_records as records
    where records.reject_reason is null
),

pruned as (
    select
        print,
        count(*) as calls,
        min(call_number) as call_number
    from pruned_prints
    where print in (select unnest([printed.by_place, printed.by_id]) from printed)
    group by print
)

select
    printed.place,
    -- With an id, the place's print holds the output, so a match there can only bring searches.
    case
        when printed.by_id is null then of_place.call_number
        when of_place.print is null or printed.has_searches then of_id.call_number
    end as call_number
from printed
left join pruned as of_place on printed.by_place = of_place.print
left join pruned as of_id on printed.by_id = of_id.print
where of_place.print is not null or of_id.print is not null
-- A file with more identical rows than were pruned has further calls.
qualify
    not printed.is_nameless
    or row_number() over (partition by printed.file_id, printed.by_place order by printed.place) <= of_place.calls;

create or replace temp table remapped_records as
with sources as (
    select files.*
    from files
    semi join pruned_prints
        on folder_print(files) = pruned_prints.print and fingerprint(files.reader_options) <> pruned_prints.read_with
    where files.file_id in (select checked_records.file_id from checked_records)
),

printed as (
    select
        records.rowid as place,
        records.file_id,
        fingerprint(sources.reader_options) as read_with,
        unnest(loose_prints(records, sources)) as print,
        unnest([1, 2, 3, 4]) as looseness
    from checked_records as records
    inner join sources on records.file_id = sources.file_id
    where records.reject_reason is null
),

pruned as (
    select
        wanted.file_id,
        wanted.print,
        count(*) as calls
    from (select distinct file_id, print, read_with from printed) as wanted
    inner join pruned_prints on wanted.print = pruned_prints.print and wanted.read_with <> pruned_prints.read_with
    group by wanted.file_id, wanted.print
),

matched as (
    select printed.*
    from printed
    inner join pruned on printed.file_id = pruned.file_id and printed.print = pruned.print
    qualify row_number() over (
        partition by printed.file_id, printed.print
        order by printed.place in (select known_records.place from known_records) desc, printed.place asc
    ) <= pruned.calls
)

-- One kind of print for a file, or each could take another row for the same call.
select unnest(arg_max(places, (len(places), -looseness))) as place
from (select file_id, looseness, list(place) as places from matched group by file_id, looseness) as kinds
group by file_id;

-- A larger count under another mapping is not a later snapshot.
insert into late_replies by name
select
    known_records.call_number,
    records.pass_count,
    records.output_tokens,
    records.reasoning_tokens,
    records.audio_output_tokens,
    records.image_output_tokens,
    records.web_searches,
    records.file_searches
from checked_records as records
inner join known_records on records.rowid = known_records.place
anti join remapped_records on known_records.place = remapped_records.place
where known_records.call_number is not null;

delete from checked_records
where rowid in (select place from known_records union all select place from remapped_records)
