"""An extractor chooses sentences from a whole document, and a network rewrites each of them."""

from dataclasses import replace
from itertools import islice
from math import ceil

import torch

from ..decoding.rerank import choose_rewrites
from ..decoding.workers import plan_batches
from ..networks.linear import pack_
from ..networks.rewriter.reading import pack_documents
from ..options import RewriteOptions
from ..storage.model_folder import ModelFolder
from ..text.endings import Budget
from ..text.sentences import split_sentences
from ..text.summary import Passage, Summary, join_sentences
from ..text.tokenizers import Span
from .base import Watcher
from .baselines import quote_within
from .writing import Job, WritingPipeline

_BATCH_SENTENCES, _BATCH_DOCUMENTS = 2048, 64
_FEWEST_SENTENCE_WORDS = 8  # for how many to extract to fill a number of words


class ExtractAndRewrite(WritingPipeline):
    def __init__(self, folder: ModelFolder, devices: list[torch.device], precision: str) -> None:
        super().__init__(folder, devices, precision)
        assert folder.extractor is not None
        self.extractor, self._device = folder.extractor.to(devices[0]), devices[0]
        pack_(self.extractor)  # in fp32, as one changed pick changes much
        weights = self.traits.parameters + sum(x.numel() for x in self.extractor.parameters())
        self.traits = replace(self.traits, parameters=weights, reads_tokens=None)

    @torch.inference_mode()
    def _extract(self, texts: list[str], count: int) -> list[list[Span]]:
        """With a `count` of 0, the extractor decides how many sentences each text gives."""
        codec = self.codec
        documents = [list(split_sentences(t, codec.tokenizer, codec.max_tokens)) for t in texts]
        chosen: list[list[Span]] = [[] for _ in texts]
        for batch in plan_batches(list(map(len, documents)), _BATCH_SENTENCES, _BATCH_DOCUMENTS, 1):
            if filled := [index for index in batch if documents[index]]:
                ids = [[codec.known_ids(tokens) for _, tokens in documents[i]] for i in filled]
                picks = self.extractor(pack_documents(ids, self._device), count=count).as_lists()
                for index, own in zip(filled, picks, strict=True):
                    chosen[index] = [documents[index][pick].span for pick in own]
        return chosen

    def write(self, texts: list[str], options: RewriteOptions, watcher: Watcher) -> list[Summary]:
        """The chosen sentences of all documents are searched side by side."""
        count = options.sentences or ceil(options.words / _FEWEST_SENTENCE_WORDS)
        documents = list(zip(texts, self._extract(texts, count), strict=True))
        budget = Budget.of(0, options.words)
        if not options.rewrite:
            return [_quoted(text, spans, budget) for text, spans in documents]
        jobs = [
            Job(text, text[start:end], self.codec.encode(text[start:end]), budget)
            for text, spans in documents
            for start, end in spans
        ]
        options = replace(options, nbest=options.beam if options.rerank else 1)
        results = iter(self.search(jobs, options, watcher, lambda *both: both))

        summaries = []
        for text, spans in documents:
            own = list(islice(results, len(spans)))
            best = [beams[0] for _, beams in own]
            if options.rerank:
                best = choose_rewrites([(job.source, beams) for job, beams in own], self.codec)
            parts = [self.passage(job, beam)[0] for (job, _), beam in zip(own, best, strict=True)]
            summaries.append(_joined(text, spans, parts, budget))
        return summaries


def _quoted(text: str, spans: list[Span], budget: Budget) -> Summary:
    """Each sentence is quoted by itself, so that they stay in the order of their choice."""
    parts = [quote_within(text, [span], budget)[1][0] for span in spans]
    return _joined(text, spans, parts, budget)


def _joined(text: str, spans: list[Span], parts: list[Passage], budget: Budget) -> Summary:
    """As many of `parts` as fit. The first is within the budget already."""
    kept: list[Passage] = []
    for part in parts:
        left = budget.after(part.text, 1)
        if kept and (budget.is_spent or left.most_words < 0):
            break
        kept.append(part)
        budget = left
    return join_sentences(spans[: len(kept)], kept, len(text))
