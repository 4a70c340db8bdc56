-- What the review's queries may read: the months from `review_from` to `review_until`, and one owner's calls or all.

create or replace temp macro in_months(day) as
day between getvariable('review_from') and last_day(getvariable('review_until'));

create or replace temp macro is_owners_page() as
coalesce(getvariable('owner_workload'), getvariable('owner_team')) is not null;

create or replace temp macro is_ours(workload, team) as
(getvariable('owner_workload') is null or workload = getvariable('owner_workload'))
and (getvariable('owner_team') is null or team is not distinct from getvariable('owner_team'));

-- Every month's workloads by spend. The first seven are a series of their own; the rest share series 0, "other".
create or replace temp table all_rankings as
with by_team as (
    select
        last_day(day) as month_end,
        workload,
        team,
        sum(cost) as cost,
        sum(calls) as calls,
        bool_and(is_ours(workload, team)) over (partition by last_day(day), workload) as is_all_ours
    from daily_spend
    group by last_day(day), workload, team
),

ranked as (
    select
        month_end,
        workload,
        first(team order by cost desc, calls desc, team asc) as team,
        bool_and(is_all_ours) as is_all_ours,
        row_number() over (partition by month_end order by sum(cost) desc, sum(calls) desc, workload asc) as place
    from by_team
    where is_ours(workload, by_team.team)
    group by month_end, workload
)

select
    *,
    case when place <= 7 then place else 0 end as series
from ranked;

create or replace temp view ranked_workloads as
select * from all_rankings
where in_months(month_end);

-- For a view that has no team. A team's page leaves out a workload that it shares, since the figures would be mixed.
create or replace temp macro is_all_ours(on_day, of_workload) as
not is_owners_page()
or coalesce((last_day(on_day), of_workload) in (
    select (ours.month_end, ours.workload) from all_rankings as ours
    where ours.is_all_ours
), false);

-- The ranked workload of a row of a daily summary, where the row is this page's.
create or replace temp macro is_ranked(ranked, entry) as
last_day(entry.day) = ranked.month_end and entry.workload = ranked.workload
and in_months(entry.day) and is_ours(entry.workload, entry.team);

-- For a monthly summary, which has a row for each team and one for all of them: whether the row is this page's.
create or replace temp macro is_our_month(entry) as
in_months(entry.last_day) and is_ours(entry.workload, entry.team)
and entry.is_all_teams = (getvariable('owner_team') is null);

-- A quantile of a histogram: the mean of the first bin by which that share of the calls has been counted.
create or replace temp macro binned_quantile(bin_mean, share_so_far, share) as
cast(min(bin_mean) filter (where share_so_far >= share) as bigint);

-- For a view with a row for the total, each team and each workload: the row that the page is about.
create or replace temp macro is_page_owner(scope, name) as
name is not distinct from coalesce(getvariable('owner_workload'), getvariable('owner_team')) and scope = case
    when getvariable('owner_workload') is not null then 'workload'
    when getvariable('owner_team') is not null then 'team'
    else 'total'
end;
