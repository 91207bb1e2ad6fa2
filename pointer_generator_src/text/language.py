"""Which language a text is in."""

import pycld2
import regex

_SAMPLE_CHARACTERS = 1000
_UNPRINTABLE = regex.compile(r"\p{C}")  # the library refuses these


def language_of(text: str) -> str | None:
    """A code such as `en`, from the text's opening, or None if that is too little to tell."""
    opening = " ".join(text[: 4 * _SAMPLE_CHARACTERS].split())[:_SAMPLE_CHARACTERS]
    if not opening.isprintable():
        opening = _UNPRINTABLE.sub(" ", opening)
    reliable, _, ((_, code, _, _), *_) = pycld2.detect(opening, isPlainText=True)
    return code.partition("-")[0] if reliable and code != "un" else None  # as in zh-Hant


def language_name(code: str) -> str:
    return next((name.title() for name, known in pycld2.LANGUAGES if known == code), code)
