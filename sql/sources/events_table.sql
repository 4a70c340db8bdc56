-- Cost events from CSV, TSV, Parquet or xlsx. Each listed field is already a text column.

select *  -- noqa: AM04
from table_records
