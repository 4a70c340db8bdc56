-- Incidents with their ids. One that overlaps an incident seen before is that incident, whatever late data
-- has done to its dates.
-- grain: alert_id

with matches as (
    select
        incident_episodes.incident_key,
        incident_episodes.opened_on,
        known_incidents.alert_id,
        known_incidents.first_day
    from incident_episodes
    inner join known_incidents
        on incident_episodes.incident_key = known_incidents.incident_key
        and incident_episodes.onset_day <= known_incidents.last_day
        and incident_episodes.last_day >= known_incidents.first_day
    -- When late data splits an incident in two, the id follows the part that may still be open.
    qualify row_number() over (partition by known_incidents.alert_id order by incident_episodes.opened_on desc) = 1
),

inherited as (
    select
        incident_key,
        opened_on,
        arg_max(alert_id, (first_day, alert_id)) as alert_id
    from matches
    group by incident_key, opened_on
),

named as (
    select
        incident_episodes.*,
        inherited.alert_id as inherited_id,
        incident_episodes.kind || '-' || left(md5(incident_key || opened_on), 10) as own_id
    from incident_episodes
    left join inherited using (incident_key, opened_on)
)

select
    * exclude (inherited_id, own_id),
    coalesce(
        inherited_id, case when own_id in (select inherited.alert_id from inherited) then own_id || 'b' else own_id end
    ) as alert_id
from named
