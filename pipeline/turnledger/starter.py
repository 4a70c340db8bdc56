"""The files that `init` writes."""

from pathlib import Path

from turnledger.inputs import BUDGETS_FILE, RATES_FILE
from turnledger.settings import SETTINGS_FILE

SETTINGS = """\
# Every setting is optional. Paths are relative to this folder.

timezone = "UTC"             # Days and months are cut here, and a time with no zone is read as here.
currency = "USD"             # The currency of rates.csv. List prices are in USD.
# reporting_currency = "EUR" # Report in another, at the dated rates in exchange_rates.csv (date,from,to,rate).
# date_order = "day-first"   # Or "month-first": how to read 03/04/2026.

# What `turnledger run` loads when given no path: files, folders or globs of logs and bills. The format is recognised.
# [[sources]]
# path = "events/**/*.jsonl"
# workload = "support_assistant"   # Optional, as are format, provider and region. They override the log.

# Names in your logs, and the model each one is.
# [aliases]
# "my-deployment" = "gpt-4o"

# Percent off list prices, for usage that rates.csv does not cover.
# [discounts]
# anthropic = 10

# History policies. Their thresholds are drawn in the review.
# [[policies]]
# workload = "support_assistant"
# model = "gpt-4o"
# version = "history-v3"
# budget_tokens = 20000
# warn_tokens = 12000
# compact_tokens = 14000
# stop_tokens = 17000
# fixed_tokens = 2100

# [variance]
# tolerance = 0.05           # An estimator may be this far off before an incident opens.

# Where `turnledger alerts --send` sends incidents. A password comes from TURNLEDGER_SMTP_PASSWORD.
# [email]
# host = "smtp.example.com"
# sender = "finops@example.com"
# to = ["oncall@example.com"]

# Conversations older than this give way to their daily totals when `turnledger prune` runs.
# [retention]
# days = 400
"""
RATES = "model,valid_from,input,cache_read,cache_write,cache_write_long,output\n"
BUDGETS = """\
month,workload,team,amount
# One row per month for a workload or a team, such as the next line without its mark.
# 2026-08,support_assistant,,1500
"""


def write_starter_files(project_dir: Path) -> list[Path]:
    project_dir.mkdir(parents=True, exist_ok=True)
    written = []
    for name, text in ((SETTINGS_FILE, SETTINGS), (RATES_FILE, RATES), (BUDGETS_FILE, BUDGETS)):
        path = project_dir / name
        if not path.exists():
            path.write_text(text, encoding="utf-8")
            written.append(path)
    return written
