-- Every call with its cost and all its fields.
-- store: view
-- noqa: disable=AM09

select * from stored_calls
union all by name
(select * from optional_fields limit 0)
