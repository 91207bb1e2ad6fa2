"""The formats that need only a call to their library, which is imported when a file needs it."""

import re
from email import message_from_bytes, policy
from pathlib import Path

from ..text.errors import InputError
from .document import PARAGRAPH_BREAK, Document
from .markup import html_text
from .plain import read_text

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n\w+ ?[:=].*?\n\1(?:\n|\Z)", re.DOTALL)
_QUOTING = re.compile(r"^(?:> ?)+", re.MULTILINE)


def _as_paragraphs(lines: str) -> str:
    return PARAGRAPH_BREAK.join(" ".join(words) for x in lines.split("\n") if (words := x.split()))


def read_page(path: Path, encoding: str | None) -> Document:
    """Its article, without the menus, advertisements and comments around it."""
    import trafilatura

    html = read_text(path, encoding)
    article = trafilatura.extract(html, include_comments=False, output_format="html")
    return Document(html_text(article or html))


def read_markdown(path: Path, encoding: str | None) -> Document:
    """Without its front matter and its blocks of code."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt().enable(["table", "strikethrough"])
    parser.add_render_rule("fence", lambda *_: "")
    # Editors type a no-break space by mistake, and after "#" or "-" it would undo the markup.
    text = read_text(path, encoding).replace("\xa0", " ").replace("\0", "")
    return Document(html_text(parser.render(_FRONT_MATTER.sub("", text))))


def read_rtf(path: Path, encoding: str | None) -> Document:
    from striprtf.striprtf import rtf_to_text

    # It spells other characters in ASCII, and names their encoding itself.
    text = rtf_to_text(path.read_text(encoding or "cp1252", "replace"), errors="replace")
    whole = text.encode("utf-16", "surrogatepass").decode(
        "utf-16", "replace"
    )  # emoji come in halves
    return Document(_as_paragraphs(whole))


def read_mail(path: Path, encoding: str | None) -> Document:
    """Its subject and its body."""
    message = message_from_bytes(
        path.read_bytes().removeprefix(b"\xef\xbb\xbf"), policy=policy.default
    )
    if message.get_content_type() in ("multipart/encrypted", "application/pkcs7-mime"):
        raise InputError(f"{path} is encrypted; save a decrypted copy")
    text = ""
    if (body := message.get_body(("plain", "html"))) is not None:
        charset = encoding or body.get_content_charset("utf-8")
        text = body.get_payload(decode=True).decode(charset, "replace")  # type: ignore[union-attr]
        text = "\n".join(text.splitlines())
        text = html_text(text) if body.get_content_subtype() == "html" else _QUOTING.sub("", text)
    names = [part.get_filename("(no name)") for part in message.walk() if part.is_attachment()]
    warnings = [f"attachments were not read: {', '.join(names)}"] if names else []
    parts = (str(message["subject"] or "").strip(), text.strip())
    return Document(PARAGRAPH_BREAK.join(filter(None, parts)), warnings=warnings)
