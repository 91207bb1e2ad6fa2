"""Beam search. It finds the hypotheses that fairseq's generator finds; beam 1 is greedy search."""

import math

import torch
from torch import Tensor

from ..models.base import PointerModel
from ..pointer.mixture import PointerOutput, copy_shares, search_log_probabilities
from ..pointer.repetition import block_repeats_
from ..text.codec import EOS, PAD, UNK
from ..text.errors import InputError
from .beams import Beams, Finished, Hypothesis
from .options import SearchOptions


def constrain_(
    scores: Tensor, history: Tensor, limits: list[int], options: SearchOptions
) -> Tensor:
    """Apply the options to `scores` [B, K, V + M], for beams that have written `history`."""
    length = history.size(2)
    at_limit = [row for row, limit in enumerate(limits) if length >= limit]
    ending = scores[at_limit, :, EOS] if at_limit else None
    scores[..., PAD] = -math.inf
    scores[..., UNK] -= options.unk_penalty
    if length < options.min_length:
        scores[..., EOS] = -math.inf
    block_repeats_(scores.flatten(0, 1), history.flatten(0, 1), options.no_repeat_ngram_size)
    if ending is not None:
        scores[at_limit] = -math.inf
        scores[at_limit, :, EOS] = ending
    return scores


def best_candidates(
    live: Beams, scores: Tensor, output: PointerOutput, count: int
) -> tuple[Beams, Tensor]:
    """Each document's `count` best extensions, best first, and the beams they come from."""
    scores, tokens = scores.topk(min(count, scores.size(2)), sorted=False)  # for each beam
    totals = (scores + live.totals[..., None]).flatten(1)
    best = totals.topk(min(count, totals.size(1))).indices
    parents = best // scores.size(2)
    scores, tokens = scores.flatten(1).gather(1, best), tokens.flatten(1).gather(1, best)
    everyone = torch.arange(len(best), device=best.device)
    shares = copy_shares(output, parents, tokens, scores)
    return live.pick(everyone, parents).extend(tokens, scores, shares), parents


@torch.inference_mode()
def search(model: PointerModel, source: Tensor, options: SearchOptions) -> list[list[Hypothesis]]:
    """At least `options.nbest` hypotheses for each row of `source` [B, S], best first."""
    decoder, device = model.decoder, source.device
    results = [
        Finished(
            min(
                int(options.max_length + options.max_length_per_source_token * length),
                decoder.max_positions() - 1,
            ),
            options.beam,
            options.nbest,
            options.length_penalty,
        )
        for length in (source != PAD).sum(1).tolist()
    ]
    state = decoder.start(model.encoder(source))
    live, pending = Beams.empty(len(source), device), results
    last = torch.full((len(source), 1), EOS, device=device)  # fairseq starts with the end token
    while True:
        output = decoder.step(last, state)
        scores = search_log_probabilities(output, decoder.size)
        constrain_(scores, live.tokens, [result.limit for result in pending], options)
        # Up to K candidates end here, so 2K always leave K that go on.
        candidates, parents = best_candidates(live, scores, output, 2 * options.beam)
        ends = candidates.tokens[..., -1] == EOS
        for row, rank in (
            (ends & candidates.totals.isfinite())[:, : options.beam].nonzero().tolist()
        ):
            pending[row].add(candidates.finish(row, rank, options.length_penalty))

        candidates.totals.masked_fill_(ends, -math.inf)
        length, best = candidates.tokens.size(2), candidates.totals.amax(1).tolist()
        rows = [row for row, result in enumerate(pending) if not result.is_done(length, best[row])]
        if not rows:
            if not all(result.hypotheses for result in results):
                raise InputError(
                    "no summary is long enough without a repeat; lower the minimum length, or "
                    "raise no-repeat-ngram-size"
                )
            return [result.hypotheses for result in results]
        kept = torch.tensor(rows, device=device)
        beams = ends[kept].byte().argsort(dim=1, stable=True)[:, : options.beam]
        state.reorder((kept[:, None] * scores.size(1) + parents[kept[:, None], beams]).flatten())
        live, pending = candidates.pick(kept, beams), [pending[row] for row in rows]
        last = live.tokens[..., -1].reshape(-1, 1)
