-- Records the days each incident is known to cover, so that a later build gives it the same id.

delete from known_incidents
where
    known_incidents.alert_id in (select incidents.alert_id from incidents)
    -- Each build foresees a silence for every workload. Those that data has since filled would pile up.
    or starts_with(known_incidents.alert_id, 'silence-');

insert into known_incidents
select
    incidents.alert_id,
    incidents.incident_key,
    incidents.onset_day,
    greatest(incidents.onset_day, least(incidents.last_day, (select max(daily_spend.day) from daily_spend)))
        as last_day
from incidents;
