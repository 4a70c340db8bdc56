-- Adds to the pruned totals whatever the copies in late_replies have beyond the calls that were summed.
-- noqa: disable=AL03, LT02, PRS, RF02

create or replace temp macro growth(before, after) as greatest(after - coalesce(before, 0), 0);

-- Unknown only if both are.
create or replace temp macro plus(before, added) as coalesce(before + added, before, added);

create or replace temp table grown as
with largest as (
    select
        pruned_replies.call_number,
        max(columns(late_replies.* exclude (call_number)))
    from late_replies
    inner join pruned_replies on late_replies.call_number = pruned_replies.call_number
    -- A copy that sums a response's passes is larger than any one of them.
    where late_replies.pass_count >= pruned_replies.pass_count
    group by pruned_replies.call_number
)

select
    earlier.call_number,
    earlier.total_id,
    largest.output_tokens > coalesce(earlier.output_tokens, -1) as is_longer,
    earlier.output_tokens is null and largest.output_tokens is not null as gains_output,
    if(is_longer, growth(earlier.output_tokens, largest.output_tokens), null) as output_tokens,
    if(is_longer, growth(earlier.reasoning_tokens, largest.reasoning_tokens), 0) as reasoning_tokens,
    if(is_longer, growth(earlier.audio_output_tokens, largest.audio_output_tokens), 0) as audio_output_tokens,
    if(is_longer, growth(earlier.image_output_tokens, largest.image_output_tokens), 0) as image_output_tokens,
    growth(earlier.web_searches, largest.web_searches) as web_searches,
    growth(earlier.file_searches, largest.file_searches) as file_searches
from largest
inner join pruned_replies as earlier on largest.call_number = earlier.call_number
where
    is_longer
    or growth(earlier.web_searches, largest.web_searches) + growth(earlier.file_searches, largest.file_searches) > 0;

update pruned_replies
set
    output_tokens = plus(pruned_replies.output_tokens, grown.output_tokens),
    reasoning_tokens = coalesce(pruned_replies.reasoning_tokens, 0) + grown.reasoning_tokens,
    audio_output_tokens = coalesce(pruned_replies.audio_output_tokens, 0) + grown.audio_output_tokens,
    image_output_tokens = coalesce(pruned_replies.image_output_tokens, 0) + grown.image_output_tokens,
    web_searches = coalesce(pruned_replies.web_searches, 0) + grown.web_searches,
    file_searches = coalesce(pruned_replies.file_searches, 0) + grown.file_searches
from grown
where pruned_replies.call_number = grown.call_number;

update pruned_totals
set
    output_tokens = plus(pruned_totals.output_tokens, added.output_tokens),
    calls_missing_a_count = pruned_totals.calls_missing_a_count - added.completed_calls,
    quantities = map(token_classes(), list_transform(token_classes(), lambda class: plus(
        pruned_totals.quantities[class], added.quantities[class]
    )))
from (
    select
        total_id,
        sum(output_tokens) as output_tokens,
        count(*) filter (where gains_output) as completed_calls,
        map {
            'output': sum(output_tokens - reasoning_tokens - audio_output_tokens - image_output_tokens),
            'reasoning': sum(reasoning_tokens),
            'audio_output': sum(audio_output_tokens),
            'image_output': sum(image_output_tokens),
            'web_search': sum(web_searches),
            'file_search': sum(file_searches)
        } as quantities
    from grown
    group by total_id
) as added
where pruned_totals.total_id = added.total_id;

delete from late_replies;

select count(*) as grown_calls from grown
