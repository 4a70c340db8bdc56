"""Rates: the contract in rates.csv, and the public price list behind it."""
