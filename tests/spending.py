"""Days of spend for the tests of budgets. At RATES, 1,000 tokens cost 1."""

from datetime import date, timedelta

from books import event

RATES = "model,input,output\nm1,1000,0\n"


def spend(first, last, amount, workload="chat", time="23:30", **fields):
    """One call on each day, both ends included. `amount` may be a function of the day."""
    start, end = date.fromisoformat(f"2026-{first}"), date.fromisoformat(f"2026-{last}")
    days = [start + timedelta(offset) for offset in range((end - start).days + 1)]
    amounts = {day: amount(day) if callable(amount) else amount for day in days}
    return [
        event(at=f"{day}T{time}:00Z", workload=workload, input=round(1000 * cost), output=0, **fields)
        for day, cost in amounts.items()
        if cost
    ]


def office(day):
    return 100 if day.weekday() < 5 else 10
