"""Beam search. It finds the hypotheses that fairseq's generator finds; beam 1 is greedy search."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..networks.base import Network, PointerDecoder
from ..networks.strategy import is_padded, upload
from ..options import SearchOptions
from ..pointer.mixture import PointerOutput, search_probabilities
from ..pointer.repetition import block_repeats_
from ..text.codec import EOS, PAD, UNK
from ..text.errors import InputError
from .beams import Beams, Finished, Hypothesis
from .candidates import (
    Checks,
    Choices,
    Extensions,
    GuardedBeams,
    best_extensions,
    guarded_extensions,
)
from .drafting import Drafter
from .trail import Trail

_CACHED_SCORES = 2**20  # a CPU mixes this many probabilities at a time
_RESCUE_BEAM = 4
_MOST_HALVINGS = 3  # of a padded batch, each of which copies the keys and values that are left


class SearchStoppedError(Exception):
    """Nobody wants the result any more."""


def constrain_(mixed: Tensor, history: np.ndarray, length: int, pending: list[Finished]) -> None:
    """Apply the options to probabilities [B, K, V + M], after `length` tokens.

    Anything below zero counts as zero. Logarithms are taken later, of the best few alone.
    """
    options, ends = pending[0].options, mixed[..., EOS]
    at_limit = [result.is_at_limit(length) for result in pending]
    too_short = [length < result.shortest for result in pending]
    ending = ends.clone() if any(at_limit) else None
    mixed[..., PAD].zero_()
    mixed[..., UNK].mul_(math.exp(-options.unk_penalty))
    if any(too_short):
        ends.masked_fill_(upload(too_short, mixed.device)[:, None], 0)
    if options.no_repeat_ngram_size:
        written = upload(history, mixed.device).flatten(0, 1)
        block_repeats_(mixed.flatten(0, 1), written, options.no_repeat_ngram_size)
    if ending is not None:
        must_end = upload(at_limit, mixed.device)[:, None]
        mixed.masked_fill_(must_end[..., None], 0)
        ends.copy_(torch.where(must_end, ending, ends))


def _history(live: Beams, leading: Sequence[int], most: int) -> np.ndarray:
    """What counts towards a repeated n-gram, [B, K, any]: padded on the left to `most` tokens."""
    before = [PAD] * (most - live.length) + list(leading)
    history = np.empty((*live.totals.shape, len(before) + live.length), np.int64)
    history[..., : len(before)], history[..., len(before) :] = before, live.tokens
    return history


def propose(
    output: PointerOutput,
    decoder: PointerDecoder,
    live: Beams,
    pending: list[Finished],
    guarded: list[GuardedBeams],
) -> Extensions:
    """2K extensions for each document: up to K end here, so K are always left to go on."""
    options, length = pending[0].options, live.length
    if is_padded(output.source.device):
        count, most = len(pending), max(result.limit for result in pending)
    else:
        count, most = max(1, _CACHED_SCORES // (decoder.size * live.totals.shape[1])), 0
    history = _history(live, decoder.leading_tokens, most)
    any_at_limit = any(result.is_at_limit(length) for result in pending)
    parts = []
    for start in range(0, len(pending), count):
        rows = slice(start, start + count)
        mixed = search_probabilities(output.select(rows), decoder.size)
        favourites = mixed[..., EOS:].max(-1).indices + EOS if any_at_limit else mixed[:, :0, 0]
        constrain_(mixed, history[rows], length, pending[rows])
        choices = Choices(mixed, live.totals[rows], favourites)
        if guarded:
            parts.append(guarded_extensions(choices, guarded[rows], options.diversity))
        else:
            parts.append(best_extensions(choices, 2 * options.beam, options.diversity))
    return Extensions(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]


def extend(live: Beams, rows: np.ndarray, extensions: Extensions) -> Beams:
    parents, tokens, scores, totals, _ = extensions
    everyone = np.arange(len(parents))
    return live.pick(everyone, parents).extend(
        totals, tokens, scores, rows[everyone[:, None], parents]
    )


def collect(
    extensions: Extensions, candidates: Beams, pending: list[Finished], guarded: list[GuardedBeams]
) -> None:
    """Hand each document those of its K best `candidates` that end here."""
    ends = (extensions.tokens == EOS) & np.isfinite(candidates.totals)
    for row, rank in np.argwhere(ends[:, : pending[0].options.beam]).tolist():
        if pending[row].is_closed:
            continue
        parents, at_limit = extensions.parents[row].tolist(), candidates.length > pending[row].limit
        parent = parents[rank]
        if at_limit:
            following = int(extensions.favourites[row, parent])
        else:  # a beam's favourite is its first extension
            following = int(extensions.tokens[row, parents.index(parent)])
        refused = guarded[row].refused if guarded else {}
        following, stopped = refused.get(parent, following), at_limit or parent in refused
        hypothesis = candidates.hypothesis(row, rank)
        pending[row].add(replace(hypothesis, following=following, stopped=stopped))


def _with_idle_rows(pending: list[Finished], at_first: int) -> list[int]:
    """The rows of a padded batch that stay. Finished ones do too, until it can be halved."""
    busy, size = sum(not result.is_closed for result in pending), len(pending)
    while size > math.ceil(at_first / 2**_MOST_HALVINGS) and busy <= math.ceil(size / 2):
        size = math.ceil(size / 2)
    return sorted(sorted(range(len(pending)), key=lambda row: pending[row].is_closed)[:size])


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
    live, pending = Beams.empty(len(source)), results
    guarded = [GuardedBeams(own, options.beam) for own in checks]
    trail = Trail(encoded["source"], decoder.evidence_keys(state), model.source_lead)
    del encoded
    last = torch.full((len(source), 1), EOS, device=device)  # fairseq starts with the end token
    padded, drafter = is_padded(device), None
    can_draft = options.beam == 1 and decoder.can_rewind and not padded
    while True:
        if should_stop():
            raise SearchStoppedError
        if can_draft and drafter is None and len(pending) == 1:
            drafter = Drafter(decoder, state, live.tokens[0, 0, :-1].tolist(), pending[0].limit)
        output = drafter.step(last) if drafter else decoder.step(last, state)
        extensions = propose(output, decoder, live, pending, guarded)
        for row, beams in enumerate(guarded):
            if beams.stuck_at and not pending[row].hypotheses:  # within a name
                pending[row].met_dead_end = live.length < pending[row].limit
                pending[row].add(_without_unsure(live.hypothesis(row, 0), beams.stuck_at.unsure))
        candidates = extend(live, trail.add(output), extensions)
        collect(extensions, candidates, pending, guarded)
        del output  # so that the next logits can take its memory

        ends = extensions.tokens == EOS
        candidates.totals[ends] = -math.inf
        for row, best in enumerate(candidates.totals.max(1).tolist()):
            if not pending[row].is_closed and pending[row].is_done(candidates.length, best):
                pending[row].is_closed = True
                if guarded:
                    guarded[row].close()
        rows = [row for row, result in enumerate(pending) if not result.is_closed]
        if not rows:
            if not all(result.hypotheses for result in results):
                raise InputError(
                    "no summary is long enough without a repeat; lower the minimum length, or "
                    "raise no-repeat-ngram-size"
                )
            return results, trail
        rows = _with_idle_rows(pending, len(results)) if padded else rows
        kept = np.array(rows)
        guarded = [guarded[row] for row in rows] if guarded else []
        chosen = ends[kept].argsort(1, kind="stable")[:, : options.beam]
        state.follow(rows, upload(extensions.parents[kept[:, None], chosen], device))
        live, pending = candidates.pick(kept, chosen), [pending[row] for row in rows]
        last = upload(live.tokens[..., -1].reshape(-1, 1), device)
