"""The end of a run: which model is kept, and how it stands beside the baselines."""

import filecmp
import json
import shutil
import statistics
from contextlib import suppress
from pathlib import Path

from ..text.errors import InputError, warn
from ..text.files import read_lines
from ..text.outputs import free_name, move_aside
from . import stamps

_VALIDATION_DOCUMENTS = 200


def _pairs(work: str, split: str) -> list[tuple[str, str]]:
    sides = (Path(work, "prepared", "bin", f"{split}.{side}") for side in ("document", "summary"))
    return list(zip(*map(read_lines, sides), strict=True))


def _weights(model: Path) -> object:
    with suppress(OSError, ValueError, KeyError):
        return json.loads((model / "settings.json").read_bytes())["sha256"]
    return None


def _is_copy(model: Path, other: Path) -> bool:
    names = [path.name for path in model.iterdir()]
    return filecmp.cmpfiles(model, other, names, shallow=False)[0] == names


def _validate(work: str, model: Path) -> float:
    """The mean of ROUGE-1, 2 and L. Unlike a loss, that compares any two kinds of model."""
    from ..evaluation import comparison  # these take seconds to import, and most runs need neither
    from ..summarizer import Summarizer

    # Where `valid` has pairs of sentences, for a rewriter, `whole` has their documents.
    split = "whole" if Path(work, "prepared", "bin", "whole.document").exists() else "valid"
    pairs = comparison.spread(_pairs(work, split), _VALIDATION_DOCUMENTS)
    documents, references = zip(*pairs, strict=True)
    try:
        summaries = list(map(str, Summarizer.load(model).summarize(documents)))
    except InputError as error:  # it is damaged, or its training has diverged
        warn(f"{model} cannot summarize, and scores nothing: {error}")
        return 0
    return statistics.mean(comparison.compare({"": summaries}, references)[0].scores)


def _is_worse(work: str, new: Path, kept: Path) -> bool:
    """A change of the search settings alone is the user's own choice, and is not judged."""
    corpus = stamps.corpus_in(Path(work, "prepared", "stamp"))
    if not stamps.matches(Path(work, stamps.MODEL_STAMP), corpus) or _weights(new) == _weights(
        kept
    ):
        return False
    ours, earlier = _validate(work, new), _validate(work, kept)
    print(f"mean ROUGE on validation documents: {ours:.1f}, and the earlier model's {earlier:.1f}")
    return ours < earlier


def install_model(work: str, exported: str) -> None:
    """The folder `exported` becomes WORK/model, unless the model that is there validates better.

    Whichever is not kept becomes WORK/model.N. WORK/checkpoints/model names this run's.
    """
    new, final = Path(exported), Path(work, "model")
    if final.exists() and _is_copy(new, final):
        own = final
    elif final.exists() and _is_worse(work, new, final):
        copies = (path for path in Path(work).glob("model.[0-9]*") if _is_copy(new, path))
        own = next(copies, None) or new.rename(free_name(final))
        print(f"this run's model validates worse, so {final} stays as it was")
    else:
        if final.exists():
            print(f"the earlier model is now in {move_aside(final)}")
        own = new.rename(final)
    shutil.rmtree(new, ignore_errors=True)
    (own / "settings.json").touch()  # generate.sh takes it for unfinished if a checkpoint is newer
    stamps.write(Path(work, stamps.MODEL_STAMP), stamps.corpus_in(Path(work, "prepared", "stamp")))
    stamps.write(Path(work, "checkpoints", "model"), own.name)
    print(f"the model is in {own}")


def beside_baselines(work: str) -> str:
    from ..evaluation import comparison
    from ..pipelines.rivals import matched_baselines

    documents, references = zip(*_pairs(work, "test"), strict=True)
    summaries = list(read_lines(Path(work, "summaries.txt")))
    systems = {"this model": summaries, **matched_baselines(documents, summaries)}
    standings = comparison.compare(systems, references)
    return f"\n{comparison.table(standings)}\n{comparison.verdict(standings)}"
