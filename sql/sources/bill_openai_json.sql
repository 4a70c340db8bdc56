-- Pages of OpenAI's usage and costs API.
-- noqa: disable=AM04, RF02, ST03, AL03, AL09

with results as (
    select
        * exclude (result, bucket),
        unnest(struct_update(result, amount := result.amount.value, list_amount := result.list_amount.value)),
        result.amount.currency as currency,
        bucket.start_time as starts,
        bucket.end_time as ends
    from page_results('json_records')
)

select * from openai_records('results')
