-- The facts with every optional field, stored or not.
-- store: inline
-- noqa: disable=AM04, AM09

select * from facts
union all by name
(select * from optional_fields limit 0)
