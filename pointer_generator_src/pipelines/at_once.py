"""One network reads a text at once, as far as it can, and writes its summary.

A model that is forced to write on past its own end invents. So where a user asks for more
sentences or words than it wrote, it summarizes the sentences that it has not used yet.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..decoding.beams import Hypothesis
from ..options import SearchOptions
from ..text.endings import Budget
from ..text.prose import punctuated, without_headings
from ..text.summary import Passage, Summary, join_passages
from .base import Watcher
from .baselines import opening, quote_within
from .writing import Job, WritingPipeline

_USED_SCORE = 0.25  # a source with less than this may still have something to give
_SHORT_SENTENCE_WORDS = 12  # with less room than this, a further search would find none


@dataclass
class Draft:
    """The summary, so far, of a text that the model reads at once."""

    document: str
    unused: str  # the document, with spaces in the place of the sentences that were used
    budget: Budget
    is_once: bool  # it gets no further search
    is_open: bool = True
    parts: list[Passage] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    read: int = 0

    @classmethod
    def of(cls, text: str, options: SearchOptions) -> "Draft":
        is_once = options.is_one_search or not (options.sentences or options.words)
        return cls(text, text, Budget.of(options.sentences, options.words), is_once)

    def add(self, part: Passage, offset: int = 0) -> None:
        if self.parts and (part.cut or not part.text):
            self.is_open = False
            return
        if self.parts:
            self.parts[-1] = self.parts[-1].followed()
        self.parts.append(part)
        self.offsets.append(offset)

    def go_on(self, part: Passage) -> None:
        """Take what `part` has used out of the text and the budget."""
        self.budget = self.budget.after(part.text, len(part.evidence))
        used = {
            source.span
            for each in part.evidence
            for rank, source in enumerate(each.sources)
            if not rank or source.score >= _USED_SCORE
        }
        for start, end in used:
            self.unused = self.unused[:start] + " " * (end - start) + self.unused[end:]
        has_room = not self.budget.is_spent and self.budget.most_words >= _SHORT_SENTENCE_WORDS
        self.is_open &= has_room and bool(used) and not part.cut

    def open_drafts(self) -> list["Draft"]:
        return [self] if self.is_open else []

    def summary(self) -> Summary:
        return join_passages(self.parts, self.offsets, self.read, self.read < len(self.document))


class AtOnce(WritingPipeline):
    def advance(
        self,
        drafts: Sequence[Draft],
        options: SearchOptions,
        watcher: Watcher,
        on_finished: Callable[[], None],
    ) -> None:
        """One search for each draft, side by side."""

        def finish(job: Job, beams: list[Hypothesis]) -> tuple[Passage, int]:
            on_finished()
            return self.passage(job, beams[0])

        jobs = [(draft, job) for draft in drafts if (job := self._next_job(draft, options))]
        for _ in range(len(drafts) - len(jobs)):  # those that were quoted
            on_finished()
        found = self.search([job for _, job in jobs], options, watcher, finish)
        for (draft, _), (part, read) in zip(jobs, found, strict=True):
            draft.add(part)
            draft.read = max(draft.read, read)
            if draft.is_once:
                draft.is_open = False
            else:
                draft.go_on(part)

    def _next_job(self, draft: Draft, options: SearchOptions) -> Job | None:
        """None if the text is so short that whatever a model adds to it would be invented."""
        is_prose = self.conventions.prose_only
        text = without_headings(draft.unused) if is_prose and not draft.read else draft.unused
        as_read = punctuated(text) if is_prose else text
        source = self.codec.encode(as_read)
        if source.tokens and (source.truncated or not options.quotes(len(source.tokens))):
            draft.unused = text
            return Job(draft.document, text, source, draft.budget, as_read)
        spans, parts = quote_within(draft.unused, opening(draft.unused), draft.budget)
        for (start, _), part in zip(spans, parts, strict=True):
            if draft.read:
                draft.add(part, start)
            else:  # the whole document stands as it is
                draft.parts.append(part)
                draft.offsets.append(start)
        draft.is_open, draft.read = False, len(draft.document)
        return None
