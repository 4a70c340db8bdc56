-- Facts that are not evidence of a call, each with the fact that counts instead: a span that wraps another with
-- usage, a Codex call that a fork copied, and a Langfuse observation that was updated later.
-- store: scratch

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
    inner join spans as inner_spans on lineage.span_key = inner_spans.span_key and inner_spans.log_format = 'otel'
    inner join spans as outer_spans on lineage.ancestor_key = outer_spans.span_key
    where lineage.span_key <> lineage.ancestor_key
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

replaced as (
    select
        spans.fact_id,
        spans.is_provider_id,
        first_value(spans.fact_id) over (
            partition by coalesce(families.root_key, spans.span_key), spans.revision
            order by
                spans.is_provider_id desc, spans.logged_at asc, families.depth asc,
                spans.request_id asc, spans.fact_id asc
        ) as counted_fact_id
    from spans
    inner join families on spans.span_key = families.span_key
    where spans.revision is not null
    union all
    select
        fact_id,
        false as is_provider_id,
        first_value(fact_id) over (
            partition by trace_ref, request_id
            order by
                try_cast(revision as bigint) desc, output_tokens desc, input_tokens desc, conversation_ref asc,
                workload asc, fact_id asc
        ) as counted_fact_id
    from fact_notes
    where log_format = 'langfuse' and request_id is not null
)

select
    wrappings.fact_id,
    min(wrappings.inner_fact_id) as counted_fact_id
from wrappings
inner join wrappers on wrappings.fact_id = wrappers.fact_id
anti join wrappers as inner_wrappers on wrappings.inner_fact_id = inner_wrappers.fact_id
group by wrappings.fact_id

union all

select
    fact_id,
    counted_fact_id
from replaced
where fact_id <> counted_fact_id and not is_provider_id
