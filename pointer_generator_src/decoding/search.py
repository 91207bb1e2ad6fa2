"""Beam search. It finds the hypotheses that fairseq's generator finds; beam 1 is greedy search."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..models.family import PointerModel
from ..pointer.mixture import PointerOutput, copy_shares, search_probabilities
from ..pointer.repetition import block_repeats_
from ..text.codec import EOS, PAD, UNK
from ..text.errors import InputError
from ..text.faithful import Guard
from .beams import Beams, Finished, Hypothesis
from .candidates import Extensions, GuardedBeams, best_extensions, faithful_extensions
from .options import SearchOptions

_CACHED_SCORES = 2**20  # a CPU mixes this many probabilities at a time


def constrain_(mixed: Tensor, history: Tensor, limits: list[int], options: SearchOptions) -> None:
    """Apply the options to probabilities [B, K, V + M], for beams that have written `history`.

    Anything below zero counts as zero. Logarithms are taken later, of the best few alone.
    """
    length = history.size(2)
    at_limit = [row for row, limit in enumerate(limits) if length >= limit]
    ending = mixed[at_limit, :, EOS] if at_limit else None
    mixed[..., PAD] = 0
    mixed[..., UNK] *= math.exp(-options.unk_penalty)
    if length < options.min_length:
        mixed[..., EOS] = 0
    block_repeats_(mixed.flatten(0, 1), history.flatten(0, 1), options.no_repeat_ngram_size)
    if ending is not None:
        mixed[at_limit] = 0
        mixed[at_limit, :, EOS] = ending


def propose(
    output: PointerOutput,
    size: int,
    live: Beams,
    limits: list[int],
    guarded: list[GuardedBeams],
    options: SearchOptions,
) -> Extensions:
    """2K extensions for each document: up to K end here, so K are always left to go on."""
    count = max(1, _CACHED_SCORES // (size * live.totals.size(1)))
    count = count if live.totals.is_cpu else len(limits)
    parts = []
    for start in range(0, len(limits), count):
        rows = slice(start, start + count)
        mixed = search_probabilities(PointerOutput(*(x[rows] for x in vars(output).values())), size)
        constrain_(mixed, live.tokens[rows], limits[rows], options)
        totals = live.totals[rows]
        if guarded:
            parts.append(faithful_extensions(totals, mixed, guarded[rows], options.diversity))
        else:
            parts.append(best_extensions(totals, mixed, 2 * options.beam, options.diversity))
    return Extensions(*map(torch.cat, zip(*parts, strict=True))) if parts[1:] else parts[0]


def extend(live: Beams, output: PointerOutput, extensions: Extensions) -> Beams:
    parents, tokens, scores, totals = extensions
    everyone = torch.arange(len(parents), device=parents.device)
    shares = copy_shares(output, parents, tokens, scores)
    return live.pick(everyone, parents).extend(tokens, scores, totals, shares)


@torch.inference_mode()
def search(
    model: PointerModel, source: Tensor, options: SearchOptions, guards: Sequence[Guard] = ()
) -> list[list[Hypothesis]]:
    """At least `options.nbest` hypotheses for each row of `source` [B, S], best first.

    For faithful mode, give a guard for each row.
    """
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
    guarded = [GuardedBeams(guard, options.beam) for guard in guards]
    last = torch.full((len(source), 1), EOS, device=device)  # fairseq starts with the end token
    while True:
        output = decoder.step(last, state)
        limits = [result.limit for result in pending]
        extensions = propose(output, decoder.size, live, limits, guarded, options)
        for row, beams in enumerate(guarded):
            if beams.stuck_at and not pending[row].hypotheses:  # within a name, at the limit
                stuck = live.finish(row, 0, options.length_penalty)
                pending[row].add(stuck.without_last(beams.stuck_at.unsure))
        candidates = extend(live, output, extensions)
        del output  # so that the next logits can take its memory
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
        guarded = [guarded[row] for row in rows] if guarded else []
        chosen = ends[kept].byte().argsort(dim=1, stable=True)[:, : options.beam]
        parents = extensions.parents[kept[:, None], chosen]
        state.reorder((kept[:, None] * live.totals.size(1) + parents).flatten())
        live, pending = candidates.pick(kept, chosen), [pending[row] for row in rows]
        last = live.tokens[..., -1].reshape(-1, 1)
