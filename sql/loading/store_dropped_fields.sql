-- Files the names of the fields that a load passed over.

insert into dropped_fields
select
    file_id,
    plain_name(name) as field
from unlisted_names
except
select
    file_id,
    field
from dropped_fields;

drop table unlisted_names;
