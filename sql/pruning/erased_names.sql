-- Those of the file names in $1 that hold an erased conversation's reference. Only its hash is known, so every run of
-- words is tried. A short one must be a whole folder or stem, or it would be found in any date.
-- noqa: disable=LT02, PRS, RF02

with parts as (
    select
        name,
        unnest(string_split(name, '/')) as part
    from unnest($1::varchar[]) as names (name)
),

pieces as (
    select
        part,
        regexp_extract_all(part, '[\pL\pN]+|.') as words
    from (select distinct part from parts) as distinct_parts
),

runs as (
    select
        pieces.part,
        array_to_string(pieces.words[firsts.place:lasts.place], '') as run
    from pieces
    cross join unnest(generate_series(1, len(pieces.words))) as firsts (place)
    cross join unnest(generate_series(firsts.place, len(pieces.words))) as lasts (place)
    where
        pieces.words[firsts.place] not in ('-', '.') and pieces.words[lasts.place] <> '.'
        and (length(run) >= 6 or list_contains(string_split(pieces.part, '.'), run))
)

select distinct parts.name
from runs
inner join parts on runs.part = parts.part
where erased_print(to_reference(runs.run)) in (select pruned_prints.print from pruned_prints)
