-- What each export or page says of each day or month, and whether it is the one that counts.
-- store: scratch

with slots as (
    select
        export_id,
        page_key,
        provider,
        lane,
        is_long,
        slot,
        min(first_day) as first_day,
        max(last_day) as last_day,
        min(starts_at) as starts_at,
        max(ends_at) as ends_at,
        bool_or(has_more) as has_more,
        coalesce(sum(amount), sum(tokens), 0) as total,
        sum(rounding) as rounding,
        list(distinct account_key) filter (where amount <> 0 or tokens <> 0) as accounts,
        list(distinct model_key) filter (where model_key is not null and (amount <> 0 or tokens <> 0)) as models,
        count(*) as detail,
        sum(hash(charge, model_key, tier, token_class, tokens, amount, rounding)) as content
    from bill_lines
    where is_convertible
    group by export_id, page_key, provider, lane, is_long, slot
),

-- An hourly page may hold part of a day. Only pages are taken at their word: a table omits its quiet hours.
spans as (
    select
        *,
        -- Tax and credits span the whole month even in mid-month, so the export's other rows say how recent it is.
        coalesce(
            case when lane = 'extra' then max(last_day) filter (where lane = 'cost') over export end,
            max(last_day) over (partition by export_id, provider, lane)
        ) as reaches,
        if(page_key = 0, slot, starts_at) as from_at,
        if(page_key = 0, last_day + 1, ends_at) as until_at
    from slots
    window export as (partition by export_id, provider)
),

ranked as (
    select
        *,
        hash(export_id, page_key, provider, lane, is_long, slot) as offer_id,
        row_number() over (
            partition by provider, lane, is_long, slot
            order by until_at - from_at desc, reaches desc, total desc, detail desc, content asc
        ) as place
    from spans
),

exports as (
    select
        export_id,
        provider,
        list_distinct(flatten(list(accounts))) as accounts,
        list_distinct(list_transform(flatten(list(accounts)), lambda account: split_part(account, ':', 1))) as kinds,
        list(hash(lane, slot, content)) filter (where total <> 0) as days
    from slots
    group by export_id, provider
    having bool_and(len(accounts) = list_count(accounts))
),

-- Exports that name different accounts of one kind are different bills, so both count.
apart as (
    select
        one.export_id,
        other.export_id as other_id,
        one.provider
    from exports as one
    inner join exports as other on one.provider = other.provider and one.kinds = other.kinds
    where
        len(one.kinds) = 1 and not list_has_any(one.accounts, other.accounts)
        -- A workspace that was renamed between two downloads repeats its days.
        and not (one.kinds = ['workspace_name'] and list_has_any(one.days, other.days))
),

rivals as (
    select
        ranked.offer_id,
        better.offer_id as better_id
    from ranked
    inner join ranked as better
        on ranked.provider = better.provider and ranked.lane = better.lane and ranked.is_long = better.is_long
        and ranked.slot = better.slot and ranked.place > better.place
        and ranked.until_at > better.from_at and ranked.from_at < better.until_at
    anti join apart
        on ranked.export_id = apart.export_id and better.export_id = apart.other_id and ranked.provider = apart.provider
),

-- An offer that yields to one that counts pushes no other out.
defeats as (
    select *
    from rivals
    where better_id not in (
            select yielding.offer_id from rivals as yielding
            where yielding.better_id not in (select others.offer_id from rivals as others)
        )
),

-- For each offer that is set aside, what counts in its place.
beaten as (
    select
        pairs.offer_id,
        min(better.export_id) as rival_id,
        min(better.from_at) as from_at,
        max(better.until_at) as until_at,
        max(better.reaches) as reaches,
        sum(better.total) as total,
        sum(better.rounding) as rounding,
        flatten(list(better.accounts)) as accounts,
        flatten(list(better.models)) as models
    from (
        select
            unnest([offer_id, better_id]) as offer_id,
            unnest([better_id, offer_id]) as other_id
        from rivals
    ) as pairs
    inner join ranked as better on pairs.other_id = better.offer_id
    where pairs.other_id not in (select defeats.offer_id from defeats)
    group by pairs.offer_id
)

select
    ranked.*,
    ranked.offer_id not in (select defeats.offer_id from defeats) as is_chosen,
    beaten.rival_id,
    bool_or(ranked.total <> 0 and abs(ranked.total - beaten.total) <= ranked.rounding + beaten.rounding) over (
        partition by ranked.export_id, ranked.provider, ranked.lane
    ) as repeats_a_day,
    -- Whether it is neither an earlier download of what counts, nor a part of it.
    coalesce(ranked.from_at = beaten.from_at and ranked.until_at = beaten.until_at and case
        when ranked.total = 0 or abs(ranked.total - beaten.total) <= ranked.rounding + beaten.rounding then false
        when ranked.lane = 'extra' then ranked.reaches = beaten.reaches
        when ranked.total > beaten.total then true
        when
            list_count(ranked.accounts) > 0 and list_has_all(beaten.accounts, ranked.accounts)
            and not list_has_all(ranked.accounts, beaten.accounts)
            then false
        else
            ranked.is_long or ranked.slot + settings.delay_days <= ranked.reaches
            -- Nothing shows it to be the earlier download, or even of the same account.
            or ranked.reaches = beaten.reaches and ranked.export_id <> beaten.rival_id and not repeats_a_day
            or len(ranked.models) > 0 and len(beaten.models) > 0 and not list_has_any(ranked.models, beaten.models)
    end, false) as disagrees,
    ranked.has_more and not exists (
        select 1 from ranked as later
        where
            later.provider = ranked.provider and later.lane = ranked.lane
            and later.slot = cast(ranked.until_at as date)
            and later.from_at <= ranked.until_at and later.until_at > ranked.until_at
            and (ranked.export_id, later.export_id) not in (select (apart.export_id, apart.other_id) from apart)
    ) as lacks_next_page
from ranked
cross join settings
left join beaten on ranked.offer_id = beaten.offer_id
