-- For an owner's page of a closed month, which is rendered afresh: what was signed for that owner.
-- owners: filtered

select
    last_day(closings.month) as month_end,
    cast(closings.closed_at at time zone closings.timezone as date) as closed_on,
    closings.currency,
    case when count(amounts.calls) = 0 then 0 else sum(amounts.cost) end as cost
from closings
left join closed_amounts as amounts
    on closings.closing_id = amounts.closing_id and closings.month = amounts.month
    and is_ours(amounts.workload, amounts.team)
where closings.reopened_at is null and is_owners_page()
group by all
order by month_end
