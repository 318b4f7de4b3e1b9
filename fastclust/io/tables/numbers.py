"""Numbers as they are written, with a decimal point or a decimal comma."""

import re
from collections import Counter
from typing import NamedTuple

from fastclust.io.tables.sheets import TableError

MARKS = {".": "decimal points", ",": "decimal commas"}
TRUTHS = {"true": "false", "yes": "no", "t": "f", "y": "n", "wahr": "falsch", "vrai": "faux"}
BOOLEANS = dict.fromkeys(TRUTHS, 1.0) | dict.fromkeys(TRUTHS.values(), 0.0)

_SWAPPED_MARKS = str.maketrans(".,", ",.")
_SIGNS_AND_SPACES = str.maketrans("−–－．\u00a0\u202f\u2009’", "---.   '")
_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, '])(?:\d{2,3}\1)*\d{3}(?:\.\d*)?")
_MISSING = re.compile(r"(?i)[+-]?(?:nan|inf|infinity)|<?n/?a>?|null|none|#[a-z/0]+[!?]|#n/a|[-?.]")
_INTEGER = re.compile(r"[+-]?\d+")


class Notation(NamedTuple):
    """A decimal mark, and whether the other mark is known to group thousands."""

    decimal: str
    grouped: bool = True

    def parse(self, cell: str) -> float | None:
        """Return the number in a cell, if it holds one.

        >>> Notation(",").parse("-1.234,5"), Notation(".").parse("1,5")
        (-1234.5, None)
        """
        cell = cell.strip()
        if not cell.isascii():
            cell = cell.translate(_SIGNS_AND_SPACES)
        if self.decimal == ",":
            cell = cell.translate(_SWAPPED_MARKS)
        if _PLAIN.fullmatch(cell):
            return float(cell)
        groups = _GROUPED.fullmatch(cell)
        if groups and (self.grouped or groups[1] != ","):
            return float(cell.replace(groups[1], ""))
        return None


_POINT, _COMMA = Notation("."), Notation(",")


def any_number(cell: str) -> float | None:
    """Return the number in a cell, under whichever decimal mark makes it one."""
    number = _POINT.parse(cell)
    return _COMMA.parse(cell) if number is None else number


def is_value(cell: str) -> bool:
    """Tell whether a cell holds a number, or a word that stands for one and heads no column."""
    return any_number(cell) is not None or is_missing(cell) or cell.lower() in ("true", "false")


def are_plain(cells: list[str]) -> bool:
    """Tell quickly whether Python reads every cell as a number, as it does in most tables."""
    try:
        sum(map(float, cells))
    except ValueError:
        return False
    return "_" not in "".join(cells)


def share_of_values(cells: list[str]) -> float:
    """Return the share of the cells, blank ones aside, that pass `is_value`."""
    if are_plain(cells):
        return 1.0
    filled = [text for cell in cells if (text := cell.strip())]
    return sum(map(is_value, filled)) / len(filled) if filled else 1.0


def is_missing(cell: str) -> bool:
    """Tell whether a cell holds a word such as NA."""
    return bool(_MISSING.fullmatch(cell.strip()))


def is_integer(cell: str) -> bool:
    """Tell whether a cell holds a number written without a fraction."""
    return bool(_INTEGER.fullmatch(cell.strip()))


def find_notation(cells: list[str], delimiter: str) -> Notation:
    """Tell the decimal mark from the cells that make sense under only one."""
    votes: Counter[str] = Counter()
    usual, unusual = ",." if delimiter == ";" else ".,"
    doubtful = None
    grouped = False
    if usual == "." and "," not in "".join(cells):
        return Notation(".", grouped=False)
    for cell in cells:
        fitting = [each.decimal for each in (_POINT, _COMMA) if each.parse(cell) is not None]
        if len(fitting) == 1:
            votes.update(fitting)
            grouped |= "." in cell and "," in cell
        elif fitting and unusual in cell:
            doubtful = cell
    if doubtful and not votes:
        raise TableError(
            f"in {doubtful.strip()!r}, the {unusual!r} may mark decimals or thousands: "
            "name the decimal mark with --decimal . or --decimal ,"
        )
    return Notation(max((usual, unusual), key=votes.__getitem__), grouped)
