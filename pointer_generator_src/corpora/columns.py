"""Finding a table's header row, and in it the documents' and the summaries' columns."""

import re
from collections.abc import Sequence
from statistics import mean

from ..text.errors import InputError

# A name fits by its last word, so `news_article` does and `article_id` does not.
_USUAL = {
    "document": {"document", "article", "text", "short"},
    "summary": {"summary", "summaries", "highlight", "headline"},
}
_IF_NOTHING_ELSE = {
    "document": {"body", "content", "story", "dialogue", "source", "input"},
    "summary": {"title", "abstract", "tldr", "target", "output"},
}
# Titles and sheets of notes have these too, so they never show which row is the header.
_AT_LAST = {
    "document": {"description", "message", "comment", "note", "review", "transcript", "feedback"},
    "summary": {"subject"},
}
_IDS = {"id", "uuid", "guid", "key"}
HEADER_ROWS = 20  # titles and notes may stand above the header
_LABEL = 40  # characters; a column of shorter cells may hold only labels, such as "BBC"
_TEXT = re.compile(r"[^\W\d] |[^\0-~]")  # unlike an id, a date or a link
Wanted = dict[str, str | None]  # each role, with the name or number that the user chose, if any
Cells = Sequence[str]


def _fits(name: str, endings: set[str]) -> bool:
    if len(name) > 200:  # any cell of the first rows comes here
        return False
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold())
    if words[1:] and words[-1] == "text" and words[-2] in _USUAL["summary"]:
        words.pop()
    return 0 < len(words) <= 3 and bool({words[-1], words[-1].removesuffix("s")} & endings)


def _candidates(
    header: Cells, role: str, wanted: Wanted, *more_tiers: dict[str, set[str]]
) -> list[int]:
    names = [name.strip().casefold() for name in header]
    chosen = wanted[role]
    if chosen and not chosen.isdecimal():
        return [index for index, name in enumerate(names) if name == chosen.strip().casefold()]
    taken = {name.strip().casefold() for name in wanted.values() if name}
    free = [index for index, name in enumerate(names) if name not in taken]
    tiers = (_USUAL, _IF_NOTHING_ELSE, *more_tiers)
    found = ([index for index in free if _fits(header[index], tier[role])] for tier in tiers)
    return next(filter(None, found), [])


def find_ids(header: Cells, chosen: str | None, place: str) -> list[int]:
    """The column that names the rows, if any: `id`, or else the first such as `ticket_id`."""
    names = [name.strip().casefold() for name in header]
    if chosen is None:
        found = [index for index, name in enumerate(header) if _fits(name, _IDS)]
        return [names.index("id")] if "id" in names else found[:1]
    for choices in (names, [str(number) for number in range(1, len(names) + 1)]):
        if chosen.strip().casefold() in choices:
            return [choices.index(chosen.strip().casefold())]
    shown = ", ".join(repr(name[:40]) for name in header[:20])
    raise InputError(f"{place}: no column is named {chosen} among {shown}; change --id-column")


def filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_prose(row: Cells) -> bool:
    return any(re.search(r"\w \w.*[.!?]\W*$|。", cell[-200:]) for cell in row)


def find_header(rows: Sequence[Cells], wanted: Wanted) -> int | None:
    """The likeliest header among a table's first rows: the one that names the most roles."""
    widths, scores = list(map(filled, rows)), {}
    for index, row in enumerate(rows):
        roles = len({found[0] for role in wanted if (found := _candidates(row, role, wanted))})
        widest_above, widest_below = max(widths[:index], default=0), max(widths[index + 1 :] or [0])
        # Titles are narrower than the table. Below a row as wide, "A sad story" is only data.
        heads_one_column = widths[index] == 1 and not any(map(_is_prose, rows[:index]))
        if roles > 1 or (roles and (widths[index] > widest_above or heads_one_column)):
            words = len(" ".join(row).split())
            is_exact = any(cell.strip().casefold() in _USUAL["document"] for cell in row)
            scores[index] = (roles, is_exact, widths[index] == widest_below, widths[index], -words)
    return max(scores, key=scores.__getitem__, default=None)


def _rivals(header: Cells, rows: Sequence[Cells], columns: list[int]) -> list[int]:
    """Columns with longer texts than the documents', if their name or its labels raise a doubt."""
    cells = [[row[i] for row in rows if i < len(row) and row[i]] for i in range(len(header))]
    own = mean(map(len, cells[columns[0]] or [""]))
    fitting = _USUAL["document"] | _IF_NOTHING_ELSE["document"]
    return [
        index
        for index, name in enumerate(header)
        if index not in columns
        and (own < _LABEL or _fits(name, fitting))
        and mean(map(len, [*filter(_TEXT.search, cells[index])] or [""])) > own
    ]


def choose_columns(
    rows: Sequence[Cells], wanted: Wanted, place: str, header_first: bool
) -> tuple[Cells, int, list[int]]:
    """From a table's first rows: its header, how many rows precede the data, and the columns."""
    index = 0 if header_first else find_header(rows[:HEADER_ROWS], wanted)
    numbers = [str(number) for number in range(1, max(map(len, rows)) + 1)]
    if index is None and set(wanted.values()) <= set(numbers):
        header: Cells = numbers
        above = 0
    else:  # without a header, the errors show the first wide row
        index = max(range(len(rows)), key=lambda i: filled(rows[i]) > 1) if index is None else index
        header, above = rows[index], index + 1

    def undecided(role: str, found: list[int]) -> InputError:
        shown = [header[index] for index in found] or [name for name in header if name.strip()]
        names = ", ".join(repr(name[:40]) for name in shown[:20])
        problem = f"no column is named {wanted[role] or f'like a {role}'} among {names}"
        if found:
            problem = f"several columns could hold the {role}: {names}"
        elif _is_prose(header):
            problem = f"it has no header row, as it starts with {names}"
        return InputError(f"{place}: {problem}; choose one with --{role}-column NAME or NUMBER")

    columns = []
    has_only_names = not _is_prose(header) and not re.search(r"\d", " ".join(header))
    for role, chosen in wanted.items():
        found = _candidates(header, role, wanted, *([_AT_LAST] if has_only_names else []))
        if chosen and chosen.isdecimal():  # a column may also have a number for its name
            names = header if chosen in header else numbers[: len(header)]
            found = [index for index, name in enumerate(names) if name == chosen]
        if len(found) != 1:
            raise undecided(role, found)
        columns.append(found[0])
    if len(set(columns)) < len(columns):
        raise InputError(f"{place}: --document-column and --summary-column must differ")
    if not wanted["document"] and (rivals := _rivals(header, rows[above:], columns)):
        raise undecided("document", sorted([columns[0], *rivals]))
    return header, above, columns
