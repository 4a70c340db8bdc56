-- Facts that are not evidence of a call, each with the fact that counts instead: a span that wraps another with
-- usage, a Codex call that a fork copied, and a Langfuse observation that was updated later.
-- `is_assumed` marks a Codex call that only a parent that is not loaded could show to be a copy.
-- refresh: conversation

with recursive spans as (
    select * from fact_notes
    where span_key is not null
),

-- Every span or thread above another. `union` ends a cycle.
lineage (span_key, ancestor_key) as (
    select
        span_key,
        span_key as ancestor_key
    from spans
    union
    select
        lineage.span_key,
        span_links.parent_key
    from lineage
    inner join span_links on lineage.ancestor_key = span_links.span_key
    where span_links.parent_key is not null
),

wrappings as (
    select
        outer_spans.fact_id,
        inner_spans.fact_id as inner_fact_id,
        outer_spans.is_provider_id and inner_spans.is_provider_id and outer_spans.request_id <> inner_spans.request_id
            as is_other_response
    from lineage
    inner join spans as inner_spans on lineage.span_key = inner_spans.span_key
    inner join spans as outer_spans on lineage.ancestor_key = outer_spans.span_key
    where
        lineage.span_key <> lineage.ancestor_key
        -- A Langfuse generation under another is a call of its own, unless two integrations logged the same one.
        and (
            inner_spans.log_format = 'otel'
            or (
                inner_spans.log_format = 'langfuse'
                and inner_spans.input_tokens = outer_spans.input_tokens
                and inner_spans.output_tokens is not distinct from outer_spans.output_tokens
            )
        )
        -- An empty span accounts for nothing above it, nor does an embedding for a span that wrote an answer.
        and coalesce(inner_spans.input_tokens, 0) + coalesce(inner_spans.output_tokens, 0) > 0
        and not (
            lower(inner_spans.model) like '%embed%'
            and lower(outer_spans.model) not like '%embed%'
            and coalesce(outer_spans.output_tokens, 0) > 0
        )
),

-- A span with a response of its own is a call, even if a tool ran other calls under it.
wrappers as (
    select fact_id
    from wrappings
    group by fact_id
    having not bool_and(is_other_response)
),

families as (
    select
        lineage.span_key,
        min(lineage.ancestor_key) filter (where parents.span_key is null) as root_key,
        count(distinct lineage.ancestor_key) as depth
    from lineage
    left join span_links as parents on lineage.ancestor_key = parents.span_key
    where lineage.span_key in (
            select spans.span_key from spans
            where spans.log_format = 'codex'
        )
    group by lineage.span_key
),

loaded_parents as (
    select distinct span_links.span_key
    from span_links
    where span_links.parent_key in (select spans.span_key from spans)
),

-- The first thread down its own line to have a counter. Siblings that share one which their parent lacks made two
-- calls, but where the parent is not loaded they may both have copied it.
origins as (
    select
        spans.fact_id,
        arg_min(
            if(loaded_parents.span_key is null, families.root_key, holders.span_key), families.depth
        ) as origin_key,
        count(*) filter (where holders.span_key <> spans.span_key) = 0
        and bool_and(loaded_parents.span_key is null and families.root_key <> holders.span_key) as is_orphan
    from spans
    inner join lineage on spans.span_key = lineage.span_key
    inner join spans as holders on lineage.ancestor_key = holders.span_key and spans.revision = holders.revision
    inner join families on holders.span_key = families.span_key
    left join loaded_parents on holders.span_key = loaded_parents.span_key
    where spans.log_format = 'codex'
    group by spans.fact_id
),

-- A fork made after its parent was pruned copies calls that are in the totals already.
pruned_copies as (
    select distinct thread_prints.fact_id
    from (
        select
            spans.fact_id,
            md5_number_lower(concat(ledger_info.value, lineage.ancestor_key, '/', spans.revision)) as print
        from spans
        inner join lineage on spans.span_key = lineage.span_key
        inner join ledger_info on ledger_info.name = 'hash_key'
        where spans.log_format = 'codex' and spans.revision is not null and not spans.is_provider_id
    ) as thread_prints
    inner join pruned_prints on thread_prints.print = pruned_prints.print
),

replaced as (
    select
        spans.fact_id,
        spans.is_provider_id,
        first_value(spans.fact_id) over copies as counted_fact_id,
        -- A thread's file may be there twice, and only one of them could be a further call.
        origins.is_orphan and spans.span_key <> first_value(spans.span_key) over copies
        and row_number() over (partition by spans.span_key, spans.revision order by spans.fact_id) = 1 as is_assumed
    from spans
    inner join families on spans.span_key = families.span_key
    inner join origins on spans.fact_id = origins.fact_id
    window
        copies as (
            partition by coalesce(origins.origin_key, spans.span_key), spans.revision
            order by
                spans.is_provider_id desc,
                spans.logged_at asc,
                families.depth asc,
                spans.request_id asc,
                spans.fact_id asc
        )
    union all
    select
        fact_id,
        false as is_provider_id,
        first_value(fact_id) over (
            partition by trace_ref, request_id
            order by
                try_cast(revision as bigint) desc, output_tokens desc, input_tokens desc, conversation_ref asc,
                workload asc, fact_id asc
        ) as counted_fact_id,
        false as is_assumed
    from fact_notes
    where log_format = 'langfuse' and request_id is not null
)

select
    wrappings.fact_id,
    min(wrappings.inner_fact_id) as counted_fact_id,
    false as is_assumed
from wrappings
inner join wrappers on wrappings.fact_id = wrappers.fact_id
anti join wrappers as inner_wrappers on wrappings.inner_fact_id = inner_wrappers.fact_id
group by wrappings.fact_id

union all

select
    fact_id,
    counted_fact_id,
    is_assumed
from replaced
where
    fact_id <> counted_fact_id
    and not is_provider_id
    and fact_id not in (select pruned_copies.fact_id from pruned_copies)

union all

select
    fact_id,
    null as counted_fact_id,
    false as is_assumed
from pruned_copies
