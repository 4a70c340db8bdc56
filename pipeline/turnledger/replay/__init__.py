"""Runs conversations, logged or on paper, under another policy. `replay` and `plan` share one engine."""
