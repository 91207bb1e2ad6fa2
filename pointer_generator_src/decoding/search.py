"""Beam search. It finds the hypotheses that fairseq's generator finds; beam 1 is greedy search."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

import torch
from torch import Tensor

from ..networks.base import Network, PointerDecoder
from ..options import SearchOptions
from ..pointer.mixture import PointerOutput, search_probabilities
from ..pointer.repetition import block_repeats_
from ..text.codec import EOS, PAD, UNK
from ..text.errors import InputError
from .beams import Beams, Finished, Hypothesis
from .candidates import Checks, Extensions, GuardedBeams, best_extensions, guarded_extensions
from .drafting import Drafter
from .trail import Trail

_CACHED_SCORES = 2**20  # a CPU mixes this many probabilities at a time
_RESCUE_BEAM = 4


class SearchStoppedError(Exception):
    """Nobody wants the result any more."""


def constrain_(
    mixed: Tensor, written: Tensor, leading: Sequence[int], pending: list[Finished]
) -> None:
    """Apply the options to probabilities [B, K, V + M], for beams that have `written` [B, K, T].

    Anything below zero counts as zero. Logarithms are taken later, of the best few alone.
    """
    length, options = written.size(2), pending[0].options
    at_limit = [row for row, result in enumerate(pending) if length >= result.limit]
    too_short = [row for row, result in enumerate(pending) if length < result.shortest]
    ending = mixed[at_limit, :, EOS] if at_limit else None
    mixed[..., PAD] = 0
    mixed[..., UNK] *= math.exp(-options.unk_penalty)
    if too_short:
        mixed[slice(None) if len(too_short) == len(pending) else too_short, :, EOS] = 0
    history = written.flatten(0, 1)
    if leading:  # they count towards a repeated n-gram too
        history = torch.cat([history.new_tensor(leading).expand(len(history), -1), history], dim=1)
    block_repeats_(mixed.flatten(0, 1), history, options.no_repeat_ngram_size)
    if ending is not None:
        mixed[at_limit] = 0
        mixed[at_limit, :, EOS] = ending


def propose(
    output: PointerOutput,
    decoder: PointerDecoder,
    live: Beams,
    pending: list[Finished],
    guarded: list[GuardedBeams],
) -> Extensions:
    """2K extensions for each document: up to K end here, so K are always left to go on."""
    options = pending[0].options
    count = max(1, _CACHED_SCORES // (decoder.size * live.totals.size(1)))
    count = count if live.totals.is_cpu else len(pending)
    parts = []
    for start in range(0, len(pending), count):
        rows = slice(start, start + count)
        mixed = search_probabilities(output.select(rows), decoder.size)
        constrain_(mixed, live.tokens[rows], decoder.leading_tokens, pending[rows])
        totals = live.totals[rows]
        if guarded:
            parts.append(guarded_extensions(totals, mixed, guarded[rows], options.diversity))
        else:
            parts.append(best_extensions(totals, mixed, 2 * options.beam, options.diversity))
    return Extensions(*map(torch.cat, zip(*parts, strict=True))) if parts[1:] else parts[0]


def extend(live: Beams, rows: Tensor, extensions: Extensions) -> Beams:
    parents, tokens, scores, totals = extensions
    everyone = torch.arange(len(parents), device=parents.device)
    return live.pick(everyone, parents).extend(totals, tokens, scores, rows.gather(1, parents))


def _favourites(output: PointerOutput, size: int, row: int) -> list[int]:
    """For each beam of one document, the token that the model itself likes best."""
    mixed = search_probabilities(output.select(slice(row, row + 1)), size)[0]
    return (mixed[:, EOS:].max(-1).indices + EOS).tolist()


def collect(
    output: PointerOutput,
    size: int,
    extensions: Extensions,
    candidates: Beams,
    pending: list[Finished],
    guarded: list[GuardedBeams],
) -> None:
    """Hand each document those of its K best `candidates` that end here."""
    ends = (extensions.tokens == EOS) & candidates.totals.isfinite()
    found = ends[:, : pending[0].options.beam].nonzero().tolist()
    for row, ranks in groupby(found, key=lambda pair: pair[0]):
        parents, tokens = extensions.parents[row].tolist(), extensions.tokens[row].tolist()
        at_limit = candidates.tokens.size(2) > pending[row].limit
        favourites = _favourites(output, size, row) if at_limit else []
        for _, rank in ranks:
            # Before the limit, a beam's favourite is its first extension.
            parent = parents[rank]
            following = favourites[parent] if at_limit else tokens[parents.index(parent)]
            refused = guarded[row].refused if guarded else {}
            following, stopped = refused.get(parent, following), at_limit or parent in refused
            hypothesis = candidates.hypothesis(row, rank)
            pending[row].add(replace(hypothesis, following=following, stopped=stopped))


def _without_unsure(stuck: Hypothesis, unsure: int) -> Hypothesis:
    """For a faithful beam that cannot finish its last `unsure` tokens, such as a part of a name."""
    kept = len(stuck.tokens) - unsure
    return replace(stuck.first(kept), following=stuck.tokens[kept] if unsure else UNK, stopped=True)


@torch.inference_mode()
def search(
    model: Network,
    source: Tensor,
    options: SearchOptions,
    checks: Sequence[Checks] = (),
    should_stop: Callable[[], bool] = bool,
) -> list[list[Hypothesis]]:
    """At least `options.nbest` hypotheses for each row of `source` [B, S], best first.

    Any `checks` are one for each row. `should_stop` is asked before each step.
    """
    results, trail = _search(model, source, options, checks, should_stop)
    found = [
        [replace(hypothesis, trail=trail, document=row) for hypothesis in result.hypotheses]
        for row, result in enumerate(results)
    ]
    # Greedy search cannot take back the start of a name that it then may not finish. A beam can.
    stuck = [row for row, result in enumerate(results) if result.met_dead_end]
    if stuck and options.beam == 1:
        wider, own = replace(options, beam=_RESCUE_BEAM), [checks[row] for row in stuck]
        for row, rescued in zip(
            stuck, search(model, source[stuck], wider, own, should_stop), strict=True
        ):
            found[row] = rescued
    return found


def _search(
    model: Network,
    source: Tensor,
    options: SearchOptions,
    checks: Sequence[Checks],
    should_stop: Callable[[], bool],
) -> tuple[list[Finished], Trail]:
    decoder, device = model.decoder, source.device
    results = []
    for length in (source != PAD).sum(1).tolist():  # with the end token
        longest = int(options.max_length + options.max_length_per_source_token * length)
        limit = min(longest, model.settings.max_target_positions - 1)
        shortest = options.shortest(length - 1)
        results.append(Finished(shortest, limit, options, len(decoder.leading_tokens)))
    encoded = model.encoder(source)
    state = decoder.start(encoded)
    live, pending = Beams.empty(len(source), device), results
    guarded = [GuardedBeams(own, options.beam) for own in checks]
    trail = Trail(encoded["source"], decoder.evidence_keys(state), model.source_lead)
    del encoded
    last = torch.full((len(source), 1), EOS, device=device)  # fairseq starts with the end token
    can_draft, drafter = options.beam == 1 and decoder.can_rewind, None
    while True:
        if should_stop():
            raise SearchStoppedError
        if can_draft and drafter is None and len(pending) == 1:
            drafter = Drafter(decoder, state, live.tokens[0, 0, :-1].tolist(), pending[0].limit)
        output = drafter.step(last) if drafter else decoder.step(last, state)
        extensions = propose(output, decoder, live, pending, guarded)
        for row, beams in enumerate(guarded):
            if beams.stuck_at and not pending[row].hypotheses:  # within a name
                pending[row].met_dead_end = live.tokens.size(2) < pending[row].limit
                pending[row].add(_without_unsure(live.hypothesis(row, 0), beams.stuck_at.unsure))
        candidates = extend(live, trail.add(output), extensions)
        collect(output, decoder.size, extensions, candidates, pending, guarded)
        del output  # so that the next logits can take its memory

        ends = extensions.tokens == EOS
        candidates.totals.masked_fill_(ends, -math.inf)
        length, best = candidates.tokens.size(2), candidates.totals.amax(1).tolist()
        rows = [row for row, result in enumerate(pending) if not result.is_done(length, best[row])]
        if not rows:
            if not all(result.hypotheses for result in results):
                raise InputError(
                    "no summary is long enough without a repeat; lower the minimum length, or "
                    "raise no-repeat-ngram-size"
                )
            return results, trail
        kept = torch.tensor(rows, device=device)
        guarded = [guarded[row] for row in rows] if guarded else []
        chosen = ends[kept].byte().argsort(dim=1, stable=True)[:, : options.beam]
        parents = extensions.parents[kept[:, None], chosen]
        state.reorder((kept[:, None] * live.totals.size(1) + parents).flatten())
        live, pending = candidates.pick(kept, chosen), [pending[row] for row in rows]
        last = live.tokens[..., -1].reshape(-1, 1)
