"""Choosing what a long document's summary says: for weight, and against repetition.

A word weighs more the more often the document has it, and less each time that the summary has.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean, median_high

from .endings import Budget, word_ends
from .summary import Passage
from .support import STEM
from .words import plain_words

Stems = Counter[str]
Weights = Mapping[str, float]

_FREQUENCY_POWER = 0.75  # a word that is twice as frequent weighs less than twice as much
_SAME_SUBJECT = 0.05  # the least likeness of two neighbouring sections that share their subject
_PROSE_SHARE = 0.5  # of the common words that a document's sections usually have
# Each of these multiplies a sentence's worth.
_SAID_AGAIN = 0.4  # for one word's part in it, each time that the summary has the word
_SAME_SECTION = 0.7  # for each sentence that its section has given
_SUBJECT_COVERED = 0.4  # once its subject has any
_LATER = 0.85  # for each sentence that the model wrote before it
_OPENS_THE_DOCUMENT = 2.0  # a first section usually says what the whole is about
_UNCLEAR = 0.3  # if it points back, and nothing can stand before it
_REPEATED_SHARE = 0.8  # of its words; with so many in one chosen sentence, it is left out

# After another section's sentence, such a word would point at the wrong thing.
_POINTS_BACK = re.compile(
    r"\W*(?:He|She|It|They|His|Her|Its|Their|This(?! (?:report|paper|study|article|invention))"
    r"|That|These|Those|Such|But|And|However|Then|Also|So|Instead|Both|Second|Third|Finally"
    r"|At (?:the|that) time|Later|Meanwhile|Afterwards|For example|For instance)\b"
)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A sentence that a model wrote about one section."""

    passage: Passage
    section: int
    rank: int  # among that section's
    tokens: int
    previous: "Candidate | None"  # the sentence that the model wrote just before it

    @property
    def is_sound(self) -> bool:
        breaks_off = self.passage.cut or self.passage.text.endswith((",.", ";.", ":."))
        return self.passage.evidence[0].supported and not breaks_off

    @property
    def points_back(self) -> bool:
        return _POINTS_BACK.match(self.passage.text) is not None

    @property
    def needs(self) -> "Candidate | None":
        """The sentence that must stand before it."""
        return self.previous if self.points_back else None

    @property
    def place(self) -> tuple[int, ...]:
        """Sentences stand in the order of their sources."""
        if self.needs:
            return *self.needs.place, 0
        sources = self.passage.evidence[0].sources
        return self.section, sources[0].span[0] if sources else 0, self.rank


def count_stems(text: str, common: Container[str]) -> Stems:
    return Counter(word[:STEM] for word in plain_words(text) if word not in common)


def is_prose(texts: Sequence[str], common: Container[str]) -> list[bool]:
    """A table, an index or a list of references has far fewer of the language's common words."""
    shares = [fmean([word in common for word in plain_words(text)] or [0]) for text in texts]
    usual = median_high(shares)
    return [share >= _PROSE_SHARE * usual for share in shares]


def _length(stems: Weights) -> float:
    return math.hypot(*stems.values()) or 1


def _likeness(few: Weights, many: Weights, length_of_many: float | None = None) -> float:
    """The cosine."""
    shared = sum(count * many.get(stem, 0) for stem, count in few.items())
    return shared / _length(few) / (length_of_many or _length(many))


def _added(sections: Sequence[Stems]) -> Stems:
    total: Stems = Counter()
    for stems in sections:
        total.update(stems)
    return total


def _by_rarity(sections: Sequence[Stems]) -> list[Weights]:
    """A word that most sections have says little about the subject of any."""
    holders = Counter(stem for stems in sections for stem in stems)
    rarity = {stem: math.log((1 + len(sections)) / count) for stem, count in holders.items()}
    return [{stem: count * rarity[stem] for stem, count in stems.items()} for stems in sections]


def typical_sections(sections: Sequence[Stems], count: int) -> list[int]:
    """The first, and the most typical one of each of `count` - 1 equal stretches."""
    if len(sections) <= count:
        return list(range(len(sections)))
    chosen = [0]
    for start, end in pairwise(1 + (len(sections) - 1) * n // (count - 1) for n in range(count)):
        # Counting sections, and not words, keeps a list or an index from standing for its stretch.
        holders = Counter(stem for stems in sections[start:end] for stem in stems)
        length = _length(holders)
        scores = [_likeness(stems, holders, length) for stems in sections[start:end]]
        chosen.append(start + scores.index(max(scores)))
    return chosen


class Chooser:
    def __init__(self, sections: Sequence[Stems], common: Container[str]) -> None:
        self._common = common
        self._weights = {stem: count**_FREQUENCY_POWER for stem, count in _added(sections).items()}
        changes = (_likeness(*pair) < _SAME_SUBJECT for pair in pairwise(_by_rarity(sections)))
        self._subjects = list(accumulate(changes, initial=0))

    def choose(
        self, candidates: Sequence[Candidate], budget: Budget, tokens: tuple[float, float]
    ) -> list[Candidate]:
        """Until the budget is spent and the fewest of `tokens` are reached, and within the most."""
        stems = {each: set(count_stems(each.passage.text, self._common)) for each in candidates}
        said: Stems = Counter()
        given: Counter[int] = Counter()
        covered: set[int] = set()

        def worth(each: Candidate) -> float:
            weight = math.fsum(
                self._weights.get(x, 0) * _SAID_AGAIN ** said[x] for x in stems[each]
            )
            return (
                weight
                / math.sqrt(len(word_ends(each.passage.text)))
                * _LATER**each.rank
                * _SAME_SECTION ** given[each.section]
                * (_SUBJECT_COVERED if self._subjects[each.section] in covered else 1)
                * (_OPENS_THE_DOCUMENT if each.section == 0 else 1)
                * (_UNCLEAR if each.points_back and not each.needs else 1)
            )

        followers = {each.needs: each for each in candidates}
        queue = _Queue(worth, (each for each in candidates if not each.needs))
        chosen: list[Candidate] = []
        fewest, most = tokens
        while (not budget.is_spent or fewest > 0) and (best := queue.pop()):
            left, own = budget.after(best.passage.text, 1), stems[best]
            least_repeated = _REPEATED_SHARE * len(own) or math.inf
            is_repeat = any(len(own & stems[other]) >= least_repeated for other in chosen)
            if is_repeat or best.tokens > most or min(left.most_words, left.sentences) < 0:
                continue
            chosen.append(best)
            budget, fewest, most = left, fewest - best.tokens, most - best.tokens
            said.update(own)
            given[best.section] += 1
            covered.add(self._subjects[best.section])
            if best in followers:
                queue.add(followers[best])
        return sorted(chosen, key=lambda each: each.place)


class _Queue:
    """The worthiest first. Worth only ever falls, so it is worked out again only for the front."""

    def __init__(self, worth: Callable[[Candidate], float], first: Iterable[Candidate]) -> None:
        self._worth = worth
        self._heap: list[tuple[float, int, int, Candidate]] = []
        for candidate in first:
            self.add(candidate)

    def add(self, candidate: Candidate) -> None:
        entry = -self._worth(candidate), candidate.section, candidate.rank, candidate
        heapq.heappush(self._heap, entry)

    def pop(self) -> Candidate | None:
        while self._heap:
            earlier, _, _, candidate = heapq.heappop(self._heap)
            if self._worth(candidate) == -earlier:
                return candidate
            self.add(candidate)
        return None
