"""Recomputes only the rows that a change can have reached, with the same SQL that builds everything.

A model is narrowed by shadowing: DuckDB looks a name up among temporary objects first, so a temporary `facts` that
holds a slice is what every model and view reads, while `ledger.facts` is still the whole.
"""
