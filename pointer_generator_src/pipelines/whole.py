"""One network reads a document, as far as it can, and writes its summary.

A model that is forced to write on past its own end invents. So where a user asks for more
sentences or words than it wrote, it summarizes the sentences that it has not used yet.
"""

from dataclasses import dataclass, field

from ..options import SearchOptions
from ..text.endings import Budget
from ..text.summary import Passage, Summary, join_passages
from ..text.units import sentence_spans
from .base import ShouldStop
from .baselines import lead, quote_within
from .writing import Job, WritingPipeline

_USED_SCORE = 0.25  # a source with less than this may still have something to give
_SHORT_SENTENCE_WORDS = 12  # with less room than this, a further search would find none


@dataclass
class _Draft:
    document: str
    unused: str  # the document, with spaces in the place of the sentences that were used
    budget: Budget
    is_open: bool = True
    parts: list[Passage] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    read: int = 0

    def add(self, part: Passage, offset: int = 0) -> None:
        if self.parts and (part.cut or not part.text):
            self.is_open = False
            return
        if self.parts and len(sentence_spans(f"{self.parts[-1].text} Next")) == len(
            self.parts[-1].evidence
        ):
            self.parts[-1] = self.parts[-1].ending_with(".")  # as a headline has none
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


class WholeDocument(WritingPipeline):
    def write(self, texts: list[str], options: SearchOptions, stop: ShouldStop) -> list[Summary]:
        drafts = [_Draft(text, text, Budget.of(options.sentences, options.words)) for text in texts]
        is_once = options.is_one_search or not (options.sentences or options.words)
        while open_drafts := [draft for draft in drafts if draft.is_open]:
            jobs = [(d, job) for d in open_drafts if (job := self._next_job(d, options))]
            found = self.search(
                [job for _, job in jobs],
                options,
                stop,
                lambda job, beams: self.passage(job, beams[0]),
            )
            for (draft, _), (part, read) in zip(jobs, found, strict=True):
                draft.add(part)
                draft.read = max(draft.read, read)
                if is_once:
                    draft.is_open = False
                else:
                    draft.go_on(part)
        return [join_passages(d.parts, d.offsets, d.read, d.read < len(d.document)) for d in drafts]

    def _next_job(self, draft: _Draft, options: SearchOptions) -> Job | None:
        """None if the text is so short that whatever a model adds to it would be invented."""
        source = self.codec.encode(draft.unused)
        if source.tokens and (source.truncated or not options.quotes(len(source.tokens))):
            return Job(draft.document, draft.unused, source, draft.budget)
        spans, parts = quote_within(draft.unused, lead(draft.unused)[0], draft.budget)
        for (start, _), part in zip(spans, parts, strict=True):
            if draft.read:
                draft.add(part, start)
            else:  # the whole document stands as it is
                draft.parts.append(part)
                draft.offsets.append(start)
        draft.is_open, draft.read = False, len(draft.document)
        return None
