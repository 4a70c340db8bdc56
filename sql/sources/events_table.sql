-- Cost events from CSV, TSV, Parquet or xlsx. Each listed field is already a text column.

select *
from table_records
