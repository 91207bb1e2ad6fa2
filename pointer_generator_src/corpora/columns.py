"""Finding a table's header row, and in it the documents' and the summaries' columns."""

import re
from collections.abc import Sequence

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
Wanted = dict[str, str | None]  # each role, with the name that the user chose for it, if any


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold())


def _fits(name: str, endings: set[str]) -> bool:
    words = _words(name) if len(name) < 200 else []  # any cell of the first rows comes here
    if words[1:] and words[-1] == "text" and words[-2] in _USUAL["summary"]:
        words.pop()
    return 0 < len(words) <= 3 and bool({words[-1], words[-1].removesuffix("s")} & endings)


def _candidates(header: Sequence[str], role: str, wanted: Wanted) -> list[int]:
    names = [name.strip().casefold() for name in header]
    chosen = wanted[role]
    if chosen is not None:
        return [index for index, name in enumerate(names) if name == chosen.strip().casefold()]
    taken = {name.strip().casefold() for name in wanted.values() if name is not None}
    for endings in (_USUAL[role], _IF_NOTHING_ELSE[role]):
        found = [
            i for i, name in enumerate(header) if _fits(name, endings) and names[i] not in taken
        ]
        if found:
            return found
    return []


def find_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> tuple[tuple[int, ...], int]:
    """The score and the index of the likeliest header among a table's first rows.

    The score is the roles that the row names, its filled cells, and how short its names are.
    """
    scores, widest = [], 0
    for row in rows:
        found = {columns[0] for role in wanted if (columns := _candidates(row, role, wanted))}
        filled = sum(bool(cell.strip()) for cell in row)
        words = sum(len(_words(row[column])) for column in found)
        # Titles are narrower than the table. Below a row as wide, "A sad story" is only data.
        if found and (filled > widest or len(found) > 1 or filled == words == 1):
            scores.append((len(found), filled, -words))
        else:
            scores.append((0, sum(0 < len(cell) < 40 for cell in row), 0))
        widest = max(widest, filled)
    best = max(scores, default=(0, 0, 0))
    return best, scores.index(best) if scores else 0


def choose_columns(header: Sequence[str], wanted: Wanted, place: object) -> list[int]:
    columns = []
    for role in wanted:
        found = _candidates(header, role, wanted)
        if len(found) != 1:
            shown = [header[index] for index in found] or [name for name in header if name.strip()]
            names = ", ".join(repr(name[:40]) for name in shown[:20])
            problem = (
                f"several columns could hold the {role}: {names}"
                if found
                else f"no column is named {wanted[role] or f'like a {role}'} among {names}"
            )
            raise InputError(f"{place}: {problem}; choose one with --{role}-column NAME")
        columns.append(found[0])
    if len(set(columns)) < len(columns):
        raise InputError(f"{place}: --document-column and --summary-column must differ")
    return columns
