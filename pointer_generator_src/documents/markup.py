"""From HTML to paragraphs. Word files, Markdown, pages and e-mail all pass through it."""

from collections.abc import Iterator
from typing import Any

import lxml.etree
import lxml.html

from .document import PARAGRAPH_BREAK

_UNSEEN = {"head", "script", "style", "template", "noscript", "svg", "nav", "del", "s"}
_BLOCKS = {
    *"p div section article main aside header footer blockquote pre hr body center".split(),
    *"h1 h2 h3 h4 h5 h6 ul ol li dl dt dd table tr td th caption figure figcaption".split(),
}
_BREAK = "\0"  # between paragraphs; HTML cannot hold it
_CELL_CHARACTERS = 200  # a table with longer cells only arranges paragraphs
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def raised(digits: str, before: str) -> str:
    """After punctuation, raised digits mark a footnote and are dropped. Others may be a power."""
    return "" if before in '.,;:!?"”’' else digits.translate(_SUPERSCRIPTS)


def _paragraphs(text: str) -> list[str]:
    return [" ".join(words) for part in text.split(_BREAK) if (words := part.split())]


def _rows(table: Any) -> Iterator[str]:
    """A row is one paragraph, in which each cell follows the name of its column."""
    names: list[str] = []
    rows = table.xpath("tr | */tr")
    for row in rows:
        cells = row.xpath("td | th")
        contents = [_paragraphs(_inside(cell)) for cell in cells]
        texts = [" ".join(content) for content in contents]
        if any(len(text) > _CELL_CHARACTERS for text in texts):
            yield from (paragraph for content in contents for paragraph in content)
        elif row is rows[0] and rows[1:] and all(cell.tag == "th" for cell in cells):
            names = texts
        else:
            labels = names if len(names) == len(texts) else [""] * len(texts)
            pairs = zip(labels, texts, strict=True)
            yield "; ".join(f"{name}: {text}" if name else text for name, text in pairs if text)


def _inside(element: Any) -> str:
    parts = [element.text or ""]
    for child in element:
        before = next((part[-1] for part in reversed(parts) if part), " ")
        parts += (_written(child, before), child.tail or "")
    return "".join(parts)


def _written(element: Any, before: str) -> str:
    """The text of an element that follows the character `before`."""
    tag = element.tag
    is_hidden = not isinstance(tag, str) or "display:none" in element.get("style", "").replace(
        " ", ""
    )
    if is_hidden or tag in _UNSEEN:  # a comment's tag is no string
        return ""
    if element.get("href", "").startswith("#_Toc"):  # an entry of Word's table of contents
        return ""
    if tag == "br":  # unless it only wraps a sentence
        return " " if (element.tail or "").lstrip()[:1].islower() else _BREAK
    if tag == "table":
        captions = map(_inside, element.findall("caption"))
        return _BREAK.join(["", *captions, *_rows(element), ""])
    text = _inside(element)
    if tag == "sup":  # with a link, it leads to a footnote
        return "" if element.find(".//a") is not None else raised(text, before)
    if tag == "li" and text.strip(_BREAK + " \n"):
        text = "- " + text.lstrip(_BREAK + " \n")
    return _BREAK + text + _BREAK if tag in _BLOCKS else text


def html_text(html: str) -> str:
    """All that a reader would see, with a blank line between paragraphs."""
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    root = lxml.etree.fromstring(html.encode(errors="replace") or b" ", parser)
    return "" if root is None else PARAGRAPH_BREAK.join(_paragraphs(_inside(root)))
