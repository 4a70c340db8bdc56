"""From files on disk to facts in the ledger."""
