"""The baseline row of each table that compares settings of one model."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from pointer_generator_src.evaluation.rouge import rouge
from pointer_generator_src.text.files import read_lines
from pointer_generator_src.text.sentences import first_sentences

from .bart import unseen
from .coverage import write_lists
from .harness import print_table
from .presets import ROUGES


def _test_set(corpus: Path, count: int | None = None) -> list[list[str]]:
    return [list(read_lines(corpus / f"test.{side}"))[:count] for side in ("document", "summary")]


def score_leads(folder: Path, data: Path) -> None:
    cnndm = data / "cnndm"
    sets = {  # with the sentences that lead takes
        "cnndm, 200 for validation": ([unseen(cnndm, x, 200) for x in ("document", "summary")], 3),
        "cnndm, 48": (_test_set(cnndm, 48), 3),
        "cnndm, 200": (_test_set(cnndm, 200), 3),
        "cnndm": (_test_set(cnndm), 3),
        "reuters": (_test_set(data / "reuters"), 1),
        "generated lists": (_test_set(write_lists(folder / "lists")), 4),
    }
    rows: list[Sequence[object]] = [("", "sentences", "ROUGE-1 / 2 / L")]
    for name, ((documents, references), sentences) in sets.items():
        pairs = zip(documents, references, strict=True)
        scores = [rouge(first_sentences(text, sentences), wanted, ROUGES) for text, wanted in pairs]
        means = (f"{mean(each[key] for each in scores):.2f}" for key in ROUGES)
        rows.append((name, sentences, " / ".join(means)))
    print_table("Each document's first sentences", rows)
