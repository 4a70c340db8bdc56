-- The amounts that a run names: overcharges, those of them that rest on a guess, and Codex calls taken for copies.

select
    sum(amount) as overcharges,
    sum(amount) filter (where reason = 'unverified_usage') as unverified_overcharges,
    (
        select sum(log_gaps.cost) from log_gaps
        where log_gaps.gap = 'parent_thread'
    ) as assumed_copies
from bill_disputes
