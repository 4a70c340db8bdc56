"""Incident and review emails: one sender for the command line and the DAGs, with its outbox in the ledger."""

from turnledger.mail.alerts import describe_alert, silence
from turnledger.mail.outbox import forget_references
from turnledger.mail.sending import send_alerts, send_review

__all__ = ["describe_alert", "forget_references", "send_alerts", "send_review", "silence"]
