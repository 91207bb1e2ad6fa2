"""Word files, through mammoth."""

import io
import zipfile
from pathlib import Path

import lxml.etree
import mammoth

from ..text.errors import InputError
from .document import Document
from .markup import html_text

_MAX_XML_BYTES = 50 * 2**20  # unpacked; a thousand pages have about a third of it
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc files, and of encrypted newer ones
_BODY = "word/document.xml"
# Formatting that changes what is read: raised digits, and text that is struck out.
_MEANINGFUL = ("{*}vertAlign", "{*}strike")


def _with_joined_runs(xml: bytes) -> bytes:
    """Word cuts a paragraph into a run for each edit and font, and mammoth is slow for each run."""
    parser = lxml.etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    root = lxml.etree.fromstring(xml, parser)
    lxml.etree.strip_elements(root, "{*}proofErr", "{*}lastRenderedPageBreak")
    for style in list(root.iter("{*}rPr")):
        if style.getparent().tag.endswith("}r") and next(style.iter(*_MEANINGFUL), None) is None:
            style.getparent().remove(style)

    first, texts = None, {}  # for the first of neighbouring plain runs, the texts of them all
    for run in list(root.iter("{*}r")):
        if len(run) != 1 or not str(run[0].tag).endswith("}t"):
            continue
        if first is not None and run.getprevious() is first:
            texts[first].append(run[0].text or "")
            run.getparent().remove(run)
        else:
            first, texts[run] = run, [run[0].text or ""]
    for run, own in texts.items():
        run[0].text = "".join(own)
    return lxml.etree.tostring(root)


def read_word(path: Path, encoding: str | None) -> Document:
    """With its tracked changes accepted and its footnotes at the end, and without comments."""
    with open(path, "rb") as stream:
        if stream.read(4) == _OLD_OFFICE:
            raise InputError(
                f"{path} is encrypted, or in Word's old format; save a copy as .docx without a "
                "password"
            )
    simplified = io.BytesIO()
    with zipfile.ZipFile(path) as package, zipfile.ZipFile(simplified, "w") as copy:
        parts = [part for part in package.infolist() if part.filename.endswith(("xml", "rels"))]
        if sum(part.file_size for part in parts) > _MAX_XML_BYTES:
            raise InputError(f"{path} is over {_MAX_XML_BYTES >> 20} MiB unpacked; split it")
        for part in parts:
            xml = package.read(part)
            copy.writestr(part.filename, _with_joined_runs(xml) if part.filename == _BODY else xml)
    html = mammoth.convert_to_html(
        simplified, convert_image=lambda _: [], include_embedded_style_map=False
    ).value
    return Document(html_text(html.replace(">↑</a>", "></a>")))  # a footnote's link back
