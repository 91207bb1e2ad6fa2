"""What a sentence, a name and a number are, for search, scoring and training alike."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import Literal, NamedTuple

import regex
import sentencex

from .language import language_of
from .tokenizers import UNSPACED, Span

# Sentences. A sentence never runs past its block: a paragraph, a heading or an item of a list.

BLOCK_BREAK = "\u2001"  # the wide space that parts the blocks of a text that is kept on one line
_BULLET = r"(?:[-*+•◦▪‣–]|#{1,6}|\d{1,2}[.)])"
_ITEM = re.compile(rf"\s*{_BULLET}\s+")
_HEADING = re.compile(r"(?![-*+•◦▪‣–]\s)[^\n|]{0,79}[\w)]")
_STATEMENT = re.compile(r": .*\d|[$£€%]|\d[.,]\d{3}|[a-z][.!?] ")  # as in "Total: 4,210"
_LINE_END = re.compile(rf"\r\n|[\n\r\u2028\u2029{BLOCK_BREAK}]")

_WINDOW = 16_000  # characters; on some texts, the library's time grows with their square
_ODD_SPACE = re.compile(r"[^\S ]")  # it can crash on one, such as a no-break space
# Its English rules take some common words for abbreviations, and lack some abbreviations.
_NO_ABBREVIATION = re.compile(r"\b(?:[Nn]o|[Mm]ay|me|art|ill|fed|miss|OK|re|ll)(?=\. +[\"“]?[A-Z])")
_NO_SENTENCE_END = re.compile(
    r"\b(?:approx|est|incl|excl|vol|tel|max|avg|para)\.(?= +[a-z0-9£$€])"
    r"|\b[ap]\.m\.(?= +(?:Eastern|Central|Mountain|Pacific|[A-Z]{1,3}T\b|[A-Z][a-z]+day\b))"
)
_CYRILLIC_INITIAL = re.compile(r"\b[\u0400-\u042f]\.(?= ?[\u0400-\u042f])")  # it knows only some
# BART leaves out the full stop after a quotation.
_UNMARKED_END = re.compile(
    r"[a-z][\"”] (?=(?:The|He|She|It|They|But|This)(?: [a-z]| [A-Z][a-z]+ [a-z]))"
)
_LONG_SENTENCE = 400  # characters; the library keeps a quotation whole, however many it holds
_ENCLOSING = re.compile(r"[\"'“”‘’«»()\[\]]")
_PLAIN_END = re.compile(r"\w[.!?] +$")
_OPENING_QUOTE, _CLOSING_QUOTE = re.compile(r"\s[\"']\S"), re.compile(r"\S[\"']\s")


def _block_starts(text: str) -> Iterator[int]:
    """A line goes on with the block above it, unless a blank line or a bullet shows otherwise."""
    in_item = False
    start, after_break = 0, True
    for end in _LINE_END.finditer(text + "\n"):
        line = text[start : end.start()]
        is_item = _ITEM.match(line) is not None
        if after_break or is_item or (in_item and line[:1].isupper()):
            yield start
            in_item = is_item
        after_break = not line.strip() or end[0] in ("\u2029", BLOCK_BREAK)
        start = end.end()


def trimmed(text: str, edges: Iterable[int]) -> Iterator[Span]:
    """The parts between `edges` that are not blank, without the white space around them."""
    for start, end in pairwise(edges):
        if (part := text[start:end]).strip():
            yield end - len(part.lstrip()), start + len(part.rstrip())


def blocks(text: str) -> Iterator[Span]:
    return trimmed(text, [*_block_starts(text), len(text)])


def is_heading(block: str) -> bool:
    """A few words that are neither a sentence nor an item of a list."""
    return bool(_HEADING.fullmatch(block)) and not _STATEMENT.search(block)


def bullet_end(text: str, start: int) -> int:
    """Where the words of the block at `start` begin."""
    return bullet.end() if (bullet := _ITEM.match(text, start)) else start


def one_line(text: str) -> str:
    """`text` with single spaces and no line ends. It still has the same sentences."""
    return BLOCK_BREAK.join(" ".join(text[start:end].split()) for start, end in blocks(text))


def _library_starts(window: str, language: str) -> Iterator[int]:
    window = _ODD_SPACE.sub(" ", window)
    english = (_NO_ABBREVIATION, _NO_SENTENCE_END) if language == "en" else ()
    for misread in (_CYRILLIC_INITIAL, *english):
        window = misread.sub(lambda match: "x" * len(match[0]), window)
    for sentence in sentencex.get_sentence_boundaries(language, window)[1:]:
        start = sentence["start_index"]
        # Where straight quotes do not pair up, it leaves one with the wrong sentence.
        if _OPENING_QUOTE.match(window, max(0, start - 2)):
            start -= 1
        elif _CLOSING_QUOTE.match(window, start - 1):
            start += 1
        yield start


def _window_starts(window: str, language: str) -> list[int]:
    starts = [*_library_starts(window, language)]
    for start, end in pairwise([0, *starts, len(window)]):
        if end - start > _LONG_SENTENCE:
            bare = _ENCLOSING.sub("x", window[start:end])
            inner = (start + later for later in _library_starts(bare, language))
            starts += (at for at in inner if _PLAIN_END.search(window, max(0, at - 8), at))
    if language == "en":
        starts += (match.end() for match in _UNMARKED_END.finditer(window))
    return sorted(set(starts))


def _sentence_starts(block: str, language: str) -> Iterator[int]:
    """Where each sentence but the first starts."""
    offset = bullet_end(block, 0)  # "1." is no sentence
    while True:
        window = block[offset : offset + _WINDOW]
        starts = [offset + start for start in _window_starts(window, language)]
        if offset + _WINDOW >= len(block):
            yield from starts
            return
        # The window's edge hides what follows, so the next one starts well before it.
        sure = [start for start in starts if offset < start < offset + _WINDOW * 3 // 4]
        yield from sure
        offset = sure[-1] if sure else offset + _WINDOW // 2


def each_sentence(text: str) -> Iterator[Span]:
    """Without the white space around it, by the rules of the text's language."""
    language = language_of(text) or "en"
    for start, end in blocks(text):
        later = (start + offset for offset in _sentence_starts(text[start:end], language))
        yield from trimmed(text, chain([start], later, [end]))


def sentence_spans(text: str) -> list[Span]:
    return list(each_sentence(text))


# Facts: the names and numbers that a summary can get only from its document.

Kind = Literal["name", "address", "phone", "number"]  # the first three all count as names

WORD = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.VERSION1)
_NOT_NAMES = ("I", "A")
_MINOR = (
    "with",
    "from",
    "into",
    "over",
    "than",
    "after",
    "amid",
)  # Title Case may leave these small
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")
_THOUSANDS = re.compile(r"(\d{1,3}(?:,\d{3}){1,4}|[1-9]\d{3,14})(\.\d+)?")
_DIGIT_GROUPS = re.compile(r"(?<![\d.,:/])\d+(?:(?:\)? \(?|-)\d+)+(?!\d|[.,:/]\d)")
_PHONE_DIGITS = 7
_ADDRESS = re.compile(
    r"(?<![\w.+@-])(?:"
    r"(?:https?://|www\.)[!-~]*"
    r"|[\w.+-]*@[\w.-]+|[\w.+-]+@"  # an e-mail address or a handle
    r"|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b(?:/[!-~]*)?"  # a bare domain, or a file's name
    r")",
    re.ASCII,
)
_AFTER_ADDRESS = ".,;:!?/)]>'\""


class Fact(NamedTuple):
    kind: Kind
    key: str  # the form in which it is looked up in a document
    span: Span


def _addresses(text: str) -> Iterator[Fact]:
    for match in _ADDRESS.finditer(text):
        address = match[0].rstrip(_AFTER_ADDRESS)
        yield Fact("address", address.lower(), (match.start(), match.start() + len(address)))


def possible_facts(text: str) -> Iterator[Fact]:
    """Every number, address and phone number, and every word that has a capital letter."""
    for match in _NUMBER.finditer(text):
        yield Fact("number", match[0], match.span())
    for match in _DIGIT_GROUPS.finditer(text):
        groups = re.findall(r"\d+", match[0])
        if sum(map(len, groups)) >= _PHONE_DIGITS:
            yield Fact("phone", " ".join(groups), match.span())
    yield from _addresses(text)
    for match in WORD.finditer(text):
        if match[0] != match[0].lower() and match[0] not in _NOT_NAMES:
            yield Fact("name", match[0].lower(), match.span())


def capitalizes_every_word(text: str) -> bool:
    """As a text in capitals does, or one in Title Case apart from its short words."""
    long_words = [word for word in WORD.findall(text) if len(word) > 3 and word not in _MINOR]
    return text.isupper() or (len(long_words) >= 3 and all(w[0].isupper() for w in long_words))


def find_facts(
    text: str,
    is_ordinary: Callable[[str], bool],
    styled: bool = False,
    is_one_sentence: bool = False,
) -> list[Fact]:
    """A capital makes a word a name, unless the word is ordinary and its place explains it.

    That place is the start of a sentence, or anywhere in a text that is `styled` or that
    capitalizes every word. `is_ordinary` gets the word in lower case.
    """
    styled = styled or capitalizes_every_word(text)
    spans = [(0, len(text))] if is_one_sentence else sentence_spans(text)
    first_words = (WORD.search(text, *span) for span in spans)
    openings = {word.start() for word in first_words if word}
    return [
        fact
        for fact in possible_facts(text)
        if not (fact.kind == "name" and (styled or fact.span[0] in openings))
        or not is_ordinary(fact.key)
    ]


def _spellings(number: str) -> set[str]:
    """With and without the commas between thousands."""
    parts = _THOUSANDS.fullmatch(number)
    if not parts:
        return {number}
    whole, fraction = parts[1].replace(",", ""), parts[2] or ""
    return {number, whole + fraction, f"{int(whole):,}{fraction}"}


def _shorter_forms(address: str) -> set[str]:
    bare = re.sub(r"^https?://", "", address)
    host = bare.partition("/")[0].rpartition("@")[2]
    return {address, bare, bare.removeprefix("www."), host, host.removeprefix("www.")}


def listed(keys: set[str]) -> str:
    """A text in which a search finds both " a whole key " and " the start of one"."""
    return f" {' | '.join(keys)} "


class Holdings:
    """The facts that one document holds. Each kind is gathered when it is first asked for."""

    def __init__(self, document: str) -> None:
        self._document = document

    def holds(self, fact: Fact) -> bool:
        return f" {fact.key} " in getattr(self, f"_{fact.kind}")

    def holds_start(self, kind: Kind, start: str) -> bool:
        return f" {start}" in getattr(self, f"_{kind}")

    @cached_property
    def _name(self) -> str:
        return listed(set(WORD.findall(self._document))).lower()

    @cached_property
    def _number(self) -> str:
        return listed(set().union(*map(_spellings, set(_NUMBER.findall(self._document)))))

    @cached_property
    def _phone(self) -> str:
        runs = _DIGIT_GROUPS.findall(" ".join(self._document.split()))
        return listed({" ".join(re.findall(r"\d+", run)) for run in runs})

    @cached_property
    def _address(self) -> str:
        found = {fact.key for fact in _addresses(self._document.lower())}
        return listed(set().union(*map(_shorter_forms, found)))
