-- The month of `as_of`, and whether the month given has calls or a budget.

select
    (
        select strftime(least(clock.as_of_day, spend_calendar.last_day), '%Y-%m')
        from clock
        cross join spend_calendar
    ) as present,
    $1 in (
        select strftime(owner_days.day, '%Y-%m') from owner_days
        union
        select strftime(budget_lines.month, '%Y-%m') from budget_lines
    ) as has_any
