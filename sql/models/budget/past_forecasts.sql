-- Where each stated budget's month was forecast to end, on each of its days.
-- refresh: span of spend_spans

select
    spend_spans.*,
    spend_forecasts.scope,
    spend_forecasts.name,
    spend_forecasts.made_on,
    spend_forecasts.forecast,
    spend_forecasts.forecast_low,
    spend_forecasts.forecast_high
from spend_spans
inner join spend_forecasts on spend_spans.month = spend_forecasts.month
where spend_forecasts.is_past
