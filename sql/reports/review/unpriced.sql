-- Each month's ten largest gaps in the rates, in the shape of missing_rates.

select
    last_day(day) as month_end,
    model,
    service_tier,
    above_tokens,
    list_sort(list(distinct token_class)) as token_classes,
    coalesce(sum(quantity) filter (where token_class <> 'web_search'), 0) as tokens,
    count(*) over (partition by month_end) as all_gaps,
    row_number() over (
        partition by month_end order by sum(quantity) desc, model asc, service_tier asc, above_tokens asc
    ) as place
from daily_usage
where rate_source = 'unpriced'
group by month_end, model, service_tier, above_tokens
qualify place <= 10
order by month_end, place
