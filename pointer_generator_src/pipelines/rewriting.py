"""An extractor chooses sentences from a whole document, and a network rewrites each of them."""

from dataclasses import replace
from itertools import islice

import torch

from ..decoding.rerank import choose_rewrites
from ..decoding.workers import plan_batches
from ..networks.linear import pack_
from ..networks.rewriter.reading import pack_documents
from ..options import RewriteOptions
from ..storage.model_folder import ModelFolder
from ..text.sentences import split_sentences
from ..text.summary import Summary, join_sentences
from ..text.tokenizers import Span
from .base import ShouldStop
from .baselines import quote
from .writing import WritingPipeline

_BATCH_SENTENCES, _BATCH_DOCUMENTS = 2048, 64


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

    def write(self, texts: list[str], options: RewriteOptions, stop: ShouldStop) -> list[Summary]:
        """The chosen sentences of all documents are searched side by side."""
        documents = list(zip(texts, self._extract(texts, options.sentences), strict=True))
        if not options.rewrite:
            return [quote(text, spans, len(text)) for text, spans in documents]
        jobs = [
            (text, self.codec.encode(text[start:end]))
            for text, spans in documents
            for start, end in spans
        ]
        found = self.search(
            jobs, replace(options, nbest=options.beam if options.rerank else 1), stop
        )
        results = ((source, beams) for (_, source), beams in zip(jobs, found, strict=True))

        summaries = []
        for text, spans in documents:
            own = list(islice(results, len(spans)))
            best = choose_rewrites(own, self.codec) if options.rerank else [b[0] for _, b in own]
            parts = [
                self.passage(text[start:end], source, beam)
                for (start, end), (source, _), beam in zip(spans, own, best, strict=True)
            ]
            summaries.append(join_sentences(spans, parts, len(text)))
        return summaries
