"""The equations of See, Liu and Manning, one step at a time, on our model's weights.

The tests take this as the truth, and the benchmark as the speed to beat.
"""

import torch
from torch.nn.utils.rnn import pad_sequence

PAD, EOS, UNK = 1, 2, 3


def encode(model, sources):
    """`sources` is a list of id tensors. Returns the decoder's first state, a row for each."""
    encoder, source = model.encoder, pad_sequence(sources, True, PAD)
    x, real = encoder.embed_tokens(source), source != PAD
    outputs, finals = [], []
    columns = range(source.size(1))
    for lstm, order in ((encoder.rightward, columns), (encoder.leftward, reversed(columns))):
        state, found = (x.new_zeros(len(x), lstm.hidden_size),) * 2, {}
        inputs = x.unbind(1)
        for i in order:
            new = torch.lstm_cell(inputs[i], state, *lstm.all_weights[0])
            state = tuple(
                torch.where(real[:, i, None], *pair) for pair in zip(new, state, strict=True)
            )
            found[i] = state[0]
        outputs.append(torch.stack([found[i] for i in columns], 1))
        finals.append(state)
    states = torch.cat(outputs, 2)
    return {
        "source": source,
        "states": states,
        "h": encoder.first_hidden(torch.cat([h for h, _ in finals], 1)).relu(),
        "c": encoder.first_cell(torch.cat([c for _, c in finals], 1)).relu(),
        "context": torch.zeros_like(states[:, 0]),
        "coverage": torch.zeros_like(states[..., 0]),
    }


def step(model, token, state):
    """The distribution over words and markers, the coverage loss, and the next state."""
    decoder, linear = model.decoder, torch.nn.functional.linear
    x = decoder.input_projection(torch.cat([decoder.embed_tokens(token), state["context"]], 1))
    h, c = decoder.lstm(x, (state["h"], state["c"]))
    features = linear(state["states"], decoder.key_projection.weight)
    features = features + decoder.query_projection(torch.cat([c, h], 1))[:, None]
    if decoder.coverage_vector is not None:
        features = features + state["coverage"][..., None] * decoder.coverage_vector
    scores = features.tanh() @ decoder.score_vector
    attention = scores.masked_fill(state["source"] == PAD, -torch.inf).softmax(1)
    context = (attention[:, None] @ state["states"])[:, 0]
    gate = decoder.project_p_gens(torch.cat([h, context, c, x], 1)).sigmoid()
    top = linear(torch.cat([h, context], 1), *decoder.top_projection.weights())
    words = gate * linear(top, *decoder.output_projection.weights()).softmax(1)
    mixed = torch.nn.functional.pad(words, (0, decoder.size - words.size(1)))
    mixed = mixed.scatter_add(1, state["source"], (1 - gate) * attention)
    repeated = torch.minimum(attention, state["coverage"]).sum(1)
    new = {"h": h, "c": c, "context": context, "coverage": state["coverage"] + attention}
    return mixed, repeated, state | new


def loss(model, sources, targets, coverage_weight):
    """The sum over summaries of each one's mean loss."""
    state, target = encode(model, sources), pad_sequence(targets, True, PAD)
    token, total, lengths = torch.full_like(target[:, 0], EOS), 0, (target != PAD).sum(1)
    for wanted in target.T:
        mixed, repeated, state = step(model, token, state)
        each = coverage_weight * repeated - mixed.gather(1, wanted[:, None])[:, 0].log()
        total, token = total + (each * (wanted != PAD) / lengths).sum(), wanted
    return total


@torch.no_grad()
def beam_search(model, source, beam, min_length, max_length, diversity=0):
    """The tokens of one document's best summary, by mean log-probability."""
    state, live, finished = encode(model, [source]), [(0.0, [EOS])], []
    while live and len(finished) < beam:
        last = source.new_tensor([tokens[-1] for _, tokens in live])
        mixed, _, state = step(model, last, state)
        scores, length = mixed.log(), len(live[0][1]) - 1
        scores[:, [PAD, UNK, *[EOS] * (length < min_length)]] = -torch.inf
        if length == max_length:
            scores[:, :EOS] = scores[:, EOS + 1 :] = -torch.inf
        totals = scores + scores.new_tensor([total for total, _ in live])[:, None]
        totals -= diversity * scores.argsort(1, descending=True).argsort(1)
        best, going_on = totals.flatten().topk(2 * beam), []
        for rank, (total, index) in enumerate(zip(*(x.tolist() for x in best), strict=True)):
            row, token = divmod(index, scores.size(1))
            if total > -torch.inf and token != EOS:
                going_on.append((row, total, [*live[row][1], token]))
            elif total > -torch.inf and rank < beam and len(finished) < beam:
                finished.append((total / (length + 1), [*live[row][1][1:], EOS]))
        live, rows = (
            [entry[1:] for entry in going_on[:beam]],
            [entry[0] for entry in going_on[:beam]],
        )
        state = {name: value[rows] for name, value in state.items()}
    return max(finished)[1]
