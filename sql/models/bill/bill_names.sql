-- Each provider and model that a bill names, as the price list is asked about it.
-- store: scratch

with named as (
    select distinct
        coalesce(files.provider, bill_rows.provider) as bill_provider,
        coalesce(bill_rows.model, '') as bill_model
    from bill_rows
    inner join files on bill_rows.file_id = files.file_id
)

select
    named.bill_provider,
    named.bill_model,
    coalesce(as_written.model, as_id.model, model_id(named.bill_model)) as model,
    case
        when regexp_matches(named.bill_provider, 'aws|amazon|bedrock') then 'aws'
        when regexp_matches(named.bill_provider, 'azure|microsoft') then 'azure'
        when regexp_matches(named.bill_provider, 'google|gcp|vertex') then 'google'
        when regexp_matches(named.bill_provider, '^open ?ai\b') then 'openai'
        when regexp_matches(named.bill_provider, '^anthropic\b') then 'anthropic'
        else named.bill_provider
    end as logged_provider
from named
left join aliases as as_written on lower(named.bill_model) = as_written.alias
left join aliases as as_id on model_id(named.bill_model) = as_id.alias
