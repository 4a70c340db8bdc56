-- Incidents with their ids. One that overlaps an incident seen before is that incident, whatever late data
-- has done to its dates.
-- grain: alert_id

with matches as (
    select
        incident_episodes.incident_key,
        incident_episodes.opened_on,
        known_incidents.alert_id,
        known_incidents.last_day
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
        -- When late data joins two incidents, the id of the one that reached furthest is kept.
        arg_max(alert_id, (last_day, alert_id)) as alert_id
    from matches
    group by incident_key, opened_on
),

taken as (
    select
        incident_key,
        list(alert_id order by alert_id) as alert_ids
    from inherited
    group by incident_key
),

named as (
    select
        incident_episodes.*,
        inherited.alert_id as inherited_id,
        taken.alert_ids as taken_ids,
        incident_episodes.incident_key || incident_episodes.opened_on as seed
    from incident_episodes
    left join inherited
        on incident_episodes.incident_key = inherited.incident_key and incident_episodes.opened_on = inherited.opened_on
    left join taken on incident_episodes.incident_key = taken.incident_key
)

select
    * exclude (inherited_id, taken_ids, seed),
    case
        when inherited_id is not null then inherited_id
        -- The earlier part of a split may open on the day that the inherited id was made from.
        when list_contains(taken_ids, incident_id(kind, seed))
            then incident_id(kind, seed || array_to_string(taken_ids, ''))
        else incident_id(kind, seed)
    end as alert_id
from named
