-- Gemini's usage block. The prompt includes the cache; tool results and thoughts come on top.
-- noqa: disable=LT01, LT02, PRS

-- Python dumps spell the names with underscores. The block holds no text, so they can all be taken out.
create or replace temp macro gemini_usage(text) as
try(from_json(
    replace(lower(text), '_', ''),
    '{"prompttokencount": "varchar", "cachedcontenttokencount": "varchar", "tooluseprompttokencount": "varchar",
    "candidatestokencount": "varchar", "responsetokencount": "varchar", "thoughtstokencount": "varchar",
    "totaltokencount": "varchar", "servicetier": "varchar", "traffictype": "varchar",
    "prompttokensdetails": [{"modality": "varchar", "tokencount": "varchar"}],
    "cachetokensdetails": [{"modality": "varchar", "tokencount": "varchar"}],
    "tooluseprompttokensdetails": [{"modality": "varchar", "tokencount": "varchar"}],
    "candidatestokensdetails": [{"modality": "varchar", "tokencount": "varchar"}],
    "responsetokensdetails": [{"modality": "varchar", "tokencount": "varchar"}]}'
));

create or replace temp macro gemini_modality(details, wanted) as
coalesce(list_sum(list_transform(details, lambda cut: if(cut.modality = wanted, part(cut.tokencount), 0))), 0);

create or replace temp macro gemini_audio(details) as gemini_modality(details, 'audio');

-- Gemini leaves out a count that is 0. What Search or Maps grounding fetched carries a fee instead of a token price.
create or replace temp macro gemini_counts(usage, is_grounded) as
list_transform([{
    'prompt': whole(usage.prompttokencount),
    'tools': part(usage.tooluseprompttokencount),
    'answer': part(coalesce(usage.candidatestokencount, usage.responsetokencount)),
    'thoughts': whole(usage.thoughtstokencount)
}], lambda size: event_counts(
    size.prompt + if(is_grounded, 0, size.tools),
    case when size.prompt is not null then part(usage.cachedcontenttokencount) end,
    null,
    null,
    case
        when size.prompt is null and size.answer = 0 then null
        when size.prompt + size.tools + size.answer = whole(usage.totaltokencount) then size.answer
        else size.answer + coalesce(size.thoughts, 0)
    end,
    size.thoughts,
    gemini_audio(usage.prompttokensdetails) + if(is_grounded, 0, gemini_audio(usage.tooluseprompttokensdetails)),
    gemini_audio(usage.cachetokensdetails),
    gemini_audio(coalesce(usage.candidatestokensdetails, usage.responsetokensdetails))
))[1];

create or replace temp macro gemini_tier(usage) as
case
    when usage.traffictype = 'provisionedthroughput' then 'provisioned'
    when usage.traffictype like 'ondemand_%' then usage.traffictype[9:]
    when usage.servicetier not like '%unspecified' then usage.servicetier
    when usage.traffictype = 'ondemand' then 'standard'
end;

-- The Interactions API's names for the same counts.
create or replace temp macro interaction_usage(usage) as
json_object(
    'promptTokenCount', usage.total_input_tokens, 'cachedContentTokenCount', usage.total_cached_tokens,
    'toolUsePromptTokenCount', usage.total_tool_use_tokens, 'candidatesTokenCount', usage.total_output_tokens,
    'thoughtsTokenCount', usage.total_thought_tokens, 'totalTokenCount', usage.total_tokens
);
