-- Which rows belong to `export_month`. When that is null, all do.

create or replace temp macro is_exported(day) as
getvariable('export_month') is null or strftime(day, '%Y-%m') = getvariable('export_month');

-- A period with no last day is still going on.
create or replace temp macro touches_export(first_day, last_day) as
getvariable('export_month') is null
or getvariable('export_month') between strftime(first_day, '%Y-%m') and coalesce(strftime(last_day, '%Y-%m'), '9999');

-- A unit is the least that can be charged: a cent, or a yen. Half of one goes away from zero, as on the review.
create or replace temp macro in_units(amount) as amount * cast(getvariable('units_per_one') as smallint);
create or replace temp macro to_units(amount) as cast(round(in_units(amount)) as hugeint);
create or replace temp macro from_units(units) as
cast(units as decimal(18, 0)) * cast(1 / getvariable('units_per_one') as decimal(3, 2));

-- The moment at which a day begins in the project's zone, which is the connection's.
create or replace temp macro day_start(day) as cast(cast(day as timestamp) as timestamptz);
