"""Finds gene names that a spreadsheet has turned into dates or numbers."""

import re
from collections.abc import Sequence

from tilewave.core.errors import list_names

# The months that symbols such as FEB1, MARCH1, APR3, SEPT2, OCT4, NOV1 and DEC1 become, as the
# main languages shorten them.
_MONTH = (
    r"(?:jan|janv|ene|gen|sty|feb|fév|févr|fev|lut|mar|mars|march|mär|märz|mrz|mrt|maalis|márc|apr|"
    r"avr|abr|kwi|may|mai|mei|mag|maj|jun|juin|giu|jul|juil|aug|ago|août|sep|sept|set|wrz|syys|"
    r"szept|eyl|oct|okt|ott|out|paź|nov|lis|dec|déc|dez|dic|des|gru|ara|фев|мар|апр|сен|окт|ноя|дек)"
)
_DATE = re.compile(
    # 1-Mar, 01. Mrz, 2-sept., 1-Mar-20, and X1.Mar after R has read it.
    rf"(?i:X?\d\d?[-./ ] ?{_MONTH}\.?(?:[-./ ]\d{{1,4}})*)"
    # Mar-01 and Sep-15, but not the worm's sep-1 and set-16.
    rf"|(?i:{_MONTH}\.?[-./ ]0\d)|(?=[A-Z][a-zä])(?i:{_MONTH})[-./ ]\d\d"
    r"|X?(?:\d\d?[-./]\d\d?[-./](?:\d\d){1,2}|\d{4}[-./]\d\d?[-./]\d\d?)(?:[ T]\d\d?:[\d:]+)?"
    r"|\d\d?(?:月|월 ?)\d\d?[日일]"
    # RIKEN's 2310009E13.
    r"|\d[.,]\d+E\+\d+"
)
# Days since 1900, from 2000 to 2039.
_SERIAL_DAYS = range(36_526, 51_136)


def describe_dates(genes: Sequence[str]) -> list[str]:
    """Return a warning if any of these names is a date."""
    # Most names are only letters and digits, which is quicker to see than that they are no date.
    marked = [name for name in genes if not (name.isalnum() and name.isascii())]
    dates = list(filter(_DATE.fullmatch, marked))
    numbers = list(filter(str.isascii, filter(str.isdigit, genes)))
    # Where many names are numbers, they are Entrez IDs.
    serials = [name for name in numbers if len(name) == 5 and int(name) in _SERIAL_DAYS]
    if 2 * len(serials) > len(numbers) and len(numbers) < len(genes):
        dates += serials
    if not dates:
        return []
    return [
        f"Warning: Excel has turned some gene names into dates or numbers: "
        f"{list_names(dict.fromkeys(dates), 6)}. It does so to symbols such as MARCH1 and SEPT2. "
        "Their values are tested, but which gene each was cannot be told: 1-Mar may be MARCH1 or "
        "MARC1. For the real names, use the file as it was before Excel saved it."
    ]
