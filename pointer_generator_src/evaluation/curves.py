"""A picture of training, from what fairseq-train logged."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

Curves = dict[tuple[str, str], dict[float, float]]  # by split and measure, a value for each update

_SPLIT = re.compile(r"\| INFO \| (train_inner|train|valid) \| ")
_VALUE = re.compile(r'\b(?:valid_|train_)?(\w+)(?:=| |": "?)(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)')
_PANELS = {
    "Loss": ("loss",),
    "Accuracy, %": ("accuracy",),
    "ROUGE": ("rouge1", "rouge2", "rougeL"),
    "Reward": ("reward",),
    "Sentences": ("sentences",),
}


def read_values(line: str) -> tuple[str, dict[str, float]]:
    """The split and the figures of a line of a log, in the format `simple` or `json`."""
    found = _SPLIT.search(line)
    if not found:
        return "", {}
    split = {"train_inner": "training", "train": "epoch"}.get(found[1], "validation")
    return split, {name: float(value) for name, value in _VALUE.findall(line[found.end() :])}


def read_curves(lines: Iterable[str]) -> Curves:
    """After a resume, the later value counts."""
    curves: Curves = defaultdict(dict)
    for split, values in map(read_values, lines):
        if (update := values.pop("num_updates", None)) is not None:
            for name, value in values.items():
                curves[split, name][update] = value
    for split, name in list(curves):
        if split == "epoch":  # its mean lags behind, but short epochs log nothing else
            curves.setdefault(("training", name), curves.pop((split, name)))
    return curves


def draw(runs: Mapping[str, Curves], kind: str) -> bytes:
    """A row of panels for each run. `kind` is a file format, such as png."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 3.5 * len(runs)), layout="constrained")
    rows = figure.subfigures(len(runs), squeeze=False)[:, 0]
    for row, (name, curves) in zip(rows, runs.items(), strict=True):
        row.suptitle(name, x=0.01, ha="left", fontweight="bold", parse_math=False)
        panels = {
            title: keys
            for title, measures in _PANELS.items()
            if (keys := sorted(key for key in curves if key[1] in measures))
        }
        for column, (title, keys) in enumerate(panels.items(), 1):
            axes = row.add_subplot(1, max(3, len(panels)), column, title=title, xlabel="updates")
            for split, measure in keys:
                points = zip(*sorted(curves[split, measure].items()), strict=True)
                style = {"color": "0.6"} if split == "training" else {"marker": "o"}
                label = measure if title == "ROUGE" else split
                axes.plot(*points, label=label, **{"marker": ".", "markersize": 4, **style})
            axes.grid(alpha=0.25)
            axes.spines[["top", "right"]].set_visible(False)
            axes.legend(frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=100)
    return picture.getvalue()
