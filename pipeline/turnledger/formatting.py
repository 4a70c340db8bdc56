"""Values as people read them. Money is rounded here and nowhere else."""

from decimal import ROUND_HALF_UP, Decimal

SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}
# ISO 4217 gives these no minor unit.
WHOLE_CURRENCIES = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF".split()  # noqa: SIM905


def currency_places(currency: str) -> int:
    """The decimals of an amount to be paid."""
    return 0 if currency in WHOLE_CURRENCIES else 2


def exact(amount: Decimal) -> str:
    """Every digit, without padding zeros or an exponent."""
    text = f"{amount:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def rounded(amount: Decimal, places: int) -> str:
    """To `places`, or to two significant digits where that would show a real amount as zero."""
    if amount and abs(amount) < Decimal(10) ** -places:
        places = 1 - amount.adjusted()
    return f"{amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP):,f}"


def money(amount: Decimal | None, currency: str, places: int | None = None) -> str:
    if amount is None:
        return "unknown"
    places = currency_places(currency) if places is None else places
    sign, digits = "−" if amount < 0 else "", rounded(abs(amount), places)
    return f"{sign}{SYMBOLS[currency]}{digits}" if currency in SYMBOLS else f"{sign}{digits} {currency}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def as_cell_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
