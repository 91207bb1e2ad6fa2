"""Telling when a document is in a language that a model does not know."""

from functools import cached_property

from .codec import Codec
from .language import language_name, language_of
from .tokenizers import joins_unmarked
from .words import plain_words

_SAMPLE_WORDS = 200
_FAMILIAR_SHARE = 0.6


class LanguageCheck:
    def __init__(self, codec: Codec, languages: list[str]) -> None:
        """With no `languages`, the model's is taken to be that of its most frequent words."""
        self._codec, self._stated = codec, languages

    @cached_property
    def languages(self) -> list[str]:
        if self._stated:
            return self._stated
        tokenizer = self._codec.tokenizer
        frequent = (tokenizer.join([token]) for token in self._codec.symbols[: 2 * _SAMPLE_WORDS])
        found = language_of(" ".join(word for word in frequent if word.isalpha()))
        return [found] if found else []

    @cached_property
    def _vocabulary(self) -> set[str]:
        """The tokens that are whole words. Where a script has no spaces, any of its tokens is."""
        unspaced = (token for token in self._codec.word_ids if joins_unmarked("", token))
        return {word.lower() for word in (*self._codec.whole_words, *unspaced)}

    def objection(self, document: str) -> str | None:
        """Why the model should not summarize it, if there is a reason."""
        language = language_of(document)
        if language is None or not self.languages or language in self.languages:
            return None
        # The guess may be wrong, or the model may have learnt several languages.
        words = [word for word in plain_words(document[: 10 * _SAMPLE_WORDS]) if word.isalpha()]
        if sum(word in self._vocabulary for word in words) >= _FAMILIAR_SHARE * len(words):
            return None
        known = " and ".join(map(language_name, self.languages))
        return f"the document is in {language_name(language)} and the model knows only {known}"
