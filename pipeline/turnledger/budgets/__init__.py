"""Budgets and exchange rates: the files that state them, and what is reported from them."""
