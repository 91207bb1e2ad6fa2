"""One network reads a document, as far as it can, and writes its summary."""

from ..options import SearchOptions
from ..text.codec import Source
from ..text.summary import Summary
from .base import ShouldStop
from .baselines import quote_opening
from .writing import WritingPipeline


class WholeDocument(WritingPipeline):
    def write(self, texts: list[str], options: SearchOptions, stop: ShouldStop) -> list[Summary]:
        summaries: dict[int, Summary] = {}
        jobs: dict[int, tuple[str, Source]] = {}
        for index, text in enumerate(texts):
            source = self.codec.encode(text)
            if not source.tokens:  # whatever a model writes about an empty document is invented
                summaries[index] = Summary("", False, len(text), [])
            elif options.quotes(len(source.tokens)) and not source.truncated:
                summaries[index] = quote_opening(text, len(text))
            else:
                jobs[index] = text, source
        found = self.search(list(jobs.values()), options, stop)
        for (index, (text, source)), (best, *_) in zip(jobs.items(), found, strict=True):
            summary, words, cut = self.passage(text, source, best)
            read = len(text)
            if source.truncated:
                read = self.codec.tokenizer.locate(text, source.tokens)[-1][1]
            summaries[index] = Summary(summary, source.truncated, read, words, cut=cut)
        return [summaries[index] for index in range(len(texts))]
