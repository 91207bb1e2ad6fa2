"""Files of each format, made from paragraphs."""

import zipfile
from email.message import EmailMessage
from html import escape

from fpdf import FPDF

_OFFICE = "http://schemas.openxmlformats.org"


def write_word_xml(path, body, footnotes=""):
    names = f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main"'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr(
            "word/document.xml", f"<w:document {names}><w:body>{body}</w:body></w:document>"
        )
        package.writestr("word/footnotes.xml", f"<w:footnotes {names}>{footnotes}</w:footnotes>")
    return path


def run_of(text):
    return f'<w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def write_word(path, paragraphs):
    return write_word_xml(path, "".join(f"<w:p>{run_of(text)}</w:p>" for text in paragraphs))


class Report(FPDF):
    """With a running header, and a page number."""

    def header(self):
        self.set_font("Helvetica", size=8)
        self.text(20, 10, f"Harbour Board, annual report, page {self.page_no()}")
        self.set_y(25)

    def footer(self):
        self.set_font("Helvetica", size=8)
        self.text(100, 290, str(self.page_no()))


def write_pdf(path, paragraphs, columns=1, kind=FPDF, **encryption):
    pdf = kind()
    if encryption:
        pdf.set_encryption(**encryption)
    pdf.add_page()
    pdf.set_font("Times", size=12)
    with pdf.text_columns(ncols=columns, gutter=10) as flow:
        for text in paragraphs:
            with flow.paragraph(bottom_margin=4) as paragraph:
                paragraph.write(text)
    pdf.output(str(path))
    return path


def write_lines_pdf(path, *pages):
    """Each page is a list of (x, y, size, text), in millimetres from the top left."""
    pdf = FPDF()
    for page in pages:
        pdf.add_page()
        for x, y, size, text in page:
            pdf.set_font("Times", size=size)
            pdf.text(x, y, text)
    pdf.output(str(path))
    return path


def write_page(path, paragraphs):
    body = "".join(f"<p>{escape(text)}</p>" for text in paragraphs)
    path.write_text(f"<html><body><article>{body}</article></body></html>", encoding="utf-8")
    return path


def write_markdown(path, paragraphs):
    spelt = ("".join(c if c.isalpha() else f"&#{ord(c)};" for c in text) for text in paragraphs)
    path.write_text("\n\n".join(spelt), encoding="utf-8")
    return path


def write_rtf(path, paragraphs):
    def spelt(text):
        units = memoryview(text.encode("utf-16-le")).cast("h")
        return "".join(f"\\u{unit}?" for unit in units)

    path.write_text("{\\rtf1\\ansi " + "\\par ".join(map(spelt, paragraphs)) + "}")
    return path


def write_mail(path, paragraphs):
    message = EmailMessage()
    message.set_content(
        "".join(f"<p>{escape(text)}</p>" for text in paragraphs), "html", cte="base64"
    )
    path.write_bytes(bytes(message))
    return path
