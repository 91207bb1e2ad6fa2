"""A document that is too long to read at once: each section gets a summary, and the best of their
sentences are kept. Nothing is written from a summary, so every source lies in the original.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import compress, count
from threading import Lock

from ..options import SearchOptions
from ..text.choosing import Candidate, Chooser, count_stems, is_prose, typical_sections
from ..text.codec import Codec
from ..text.endings import Budget, word_ends
from ..text.sections import cut_sections
from ..text.summary import Summary, in_sequence, join_passages
from .at_once import AtOnce, Draft
from .base import Progress, Watcher, no_progress

MOST_SECTIONS = 16  # of a longer document the model reads so many, unless the summary needs more
MOST_USUAL_SENTENCES = 10  # when no length is asked for
_SURPLUS = 1.5  # so much is written, for each sentence or word that will be kept
_SECTIONS_PER_SENTENCE = 2  # so many are read, for each sentence that will be kept
_SENTENCE_WORDS = 20
_COMMON_WORDS = 150  # a model's most frequent ones say nothing about a subject


class LongDocument:
    def __init__(self, text: str, options: SearchOptions, codec: Codec, common: set[str]) -> None:
        self._text, self._options, self._tokenizer = text, options, codec.tokenizer
        self._budget = Budget.of(options.sentences, options.words)
        spans = cut_sections(text, codec.tokenizer, codec.max_tokens)
        self._spans = list(compress(spans, is_prose([text[a:b] for a, b in spans], common)))
        stems = [count_stems(text[start:end], common) for start, end in self._spans]
        self._chooser = Chooser(stems, common)

        wanted = options.sentences or options.words / _SENTENCE_WORDS
        most = max(MOST_SECTIONS, math.ceil(_SECTIONS_PER_SENTENCE * wanted))
        read = typical_sections(stems, most)
        # No one sentence may be longer than the whole summary.
        longest = self._budget.most_words
        limit = Budget(most_words=longest) if longest < options.max_length else Budget()
        sections = {index: text[slice(*self._spans[index])] for index in read}
        self._drafts = {i: Draft(own, own, limit, is_once=False) for i, own in sections.items()}

    def _written(self) -> Iterator[Candidate]:
        for section, draft in self._drafts.items():
            ranks = count()
            for part, offset in zip(draft.parts, draft.offsets, strict=True):
                previous = None
                for sentence in part.moved(offset).sentences():
                    tokens = len(self._tokenizer.split(sentence.followed().text))
                    previous = Candidate(sentence, section, next(ranks), tokens, previous)
                    yield previous

    def _candidates(self) -> list[Candidate]:
        """The whole sentences that their sources support, if there are any."""
        written = list(self._written())
        return [each for each in written if each.is_sound] or written

    def _limits(self) -> tuple[Budget, tuple[float, float]]:
        """The whole summary's budget, and its fewest and most tokens."""
        options, budget = self._options, self._budget
        if budget == Budget() and not options.shrinks_minimum:  # a user's minimum alone decides
            budget = Budget(enough_words=0)
        elif (
            budget == Budget()
        ):  # what the model would say, and a sentence for each further section
            own = sum(len(part.evidence) for part in self._drafts[0].parts[:1])
            budget = Budget(min(max(own, 1) + len(self._spans) - 1, MOST_USUAL_SENTENCES))
        fewest = 0 if options.shrinks_minimum else options.min_length
        return budget, (fewest, options.max_length if options.is_one_search else math.inf)

    def _has_enough(self) -> bool:
        if self._budget == Budget() or self._options.is_one_search:
            return True
        candidates = [each for each in self._candidates() if not each.needs]
        words = sum(len(word_ends(each.passage.text)) for each in candidates)
        return (
            len(candidates) >= _SURPLUS * self._budget.sentences
            or words >= _SURPLUS * self._budget.enough_words
        )

    def open_drafts(self) -> list[Draft]:
        """They go on with their unused sentences until there is enough to choose from."""
        drafts = [draft for draft in self._drafts.values() if draft.is_open]
        return [] if any(draft.read for draft in drafts) and self._has_enough() else drafts

    def summary(self) -> Summary:
        candidates = self._candidates()
        chosen = self._chooser.choose(candidates, *self._limits()) or candidates[:1]
        parts = in_sequence([each.passage for each in chosen])
        offsets = [self._spans[each.section][0] for each in chosen]
        summary = join_passages(parts, offsets, len(self._text), False)
        if len(self._drafts) == len(self._spans):
            return summary
        share = f"{len(self._drafts)} of its {len(self._spans):,} sections"
        return replace(summary, warnings=[f"it is written from {share}, spread over the whole"])


class BySections(AtOnce):
    @cached_property
    def _common(self) -> set[str]:
        return {word.lower() for word in self.codec.whole_words[:_COMMON_WORDS]}

    def _plan(self, text: str, options: SearchOptions) -> Draft | LongDocument:
        if options.whole and self.codec.is_too_long(text):
            return LongDocument(text, options, self.codec, self._common)
        return Draft.of(text, options)

    def write(self, texts: list[str], options: SearchOptions, watcher: Watcher) -> list[Summary]:
        plans = [self._plan(text, options) for text in texts]
        has_sections = any(isinstance(plan, LongDocument) for plan in plans)
        tally = _Tally(watcher.progress if has_sections else no_progress)
        while drafts := [draft for plan in plans for draft in plan.open_drafts()]:
            tally.plan(len(drafts))
            self.advance(drafts, options, watcher, tally.add_one)
        return [plan.summary() for plan in plans]


class _Tally:
    """Searches finish in several threads."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._lock = progress, Lock()
        self._done = self._planned = 0

    def plan(self, more: int) -> None:
        self._planned += more
        self._progress(self._done, self._planned)

    def add_one(self) -> None:
        with self._lock:
            self._done += 1
            self._progress(self._done, self._planned)
