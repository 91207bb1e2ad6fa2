"""A small generated corpus of news-like items, for the demo and the tests.

Every name is put together from random syllables, and none is used in two items, so a summary can
get one right only by copying it. Run as a program, this writes the corpus into a folder.
With `--long`, a document has two to four stories among many asides, and its summary tells the first
two. So an extractor must learn to stop while news remains.
"""

import argparse
import random
import string
from pathlib import Path

from ..text.errors import plain_errors
from ..text.outputs import add_overwrite_flag, output_into_folder, working_file
from .splitting import open_splits, write_pair

SIZES = {"train": 4000, "validation": 100, "test": 200}

_STORIES = (  # ways to tell the news, and its summary
    (
        (
            "{firm} has agreed to buy its rival {firm2} for {money}, the company said on {day}.",
            "{firm2} is to be sold to {firm} in a deal worth {money}.",
        ),
        "{firm} buys {firm2} for {money}.",
    ),
    (
        (
            "Striker {person} has joined {town} for a fee of {money}.",
            "{town} confirmed on {day} that they had paid {money} to sign {person}.",
        ),
        "{town} sign {person} in a {money} deal.",
    ),
    (
        (
            "About {count} homes in {town} were flooded when the river burst its banks on {day}.",
            "Heavy rain has brought floods to {town}, where {count} homes are under water.",
        ),
        "Floods hit {count} homes in {town}.",
    ),
    (
        (
            "Voters in {town} have chosen {person} as mayor, by a margin of {count} votes.",
            "{person} beat {person2} on {day} to become the mayor of {town}.",
        ),
        "{person} is elected mayor of {town}.",
    ),
    (
        (
            "{firm} will close its factory in {town}, with the loss of {count} jobs.",
            "Some {count} workers in {town} were told on {day} that {firm} is shutting its plant.",
        ),
        "{firm} to cut {count} jobs in {town}.",
    ),
    (
        (
            "A court has ordered {firm} to pay {money} to its former director {person}.",
            "{person}, who was dismissed by {firm} last year, has been awarded {money}.",
        ),
        "{person} wins {money} in case against {firm}.",
    ),
)
_ASIDES = (
    '"Nobody expected this," said {person}, a local shopkeeper.',
    "Last year a similar case in {town} cost {money}.",
    "A spokesman for {firm} declined to comment.",
    "More than {count} people have signed a petition.",
    "{person}'s report on the matter is due on {day}.",
    "The news was first reported in {town} (population {count}).",
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")


Item = tuple[str, str, list[str]]  # a document, its summary, and that summary's names and figures


class _Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.used: set[str] = set()

    def _name(self, prefixes: tuple[str, ...] = ("",)) -> str:
        pick = self.random.choice
        while True:
            stem = "".join(pick("bdfgklmnprstvzł") + pick("aeiouaeiouóé") for _ in range(3))
            if stem not in self.used:
                self.used.add(stem)
                return pick(prefixes) + stem.capitalize()

    def _invent(self, slot: str) -> str:
        if slot.startswith("person"):
            return self._name() + " " + self._name(("", "", "Mc", "O'"))
        if slot == "money":
            return f"{self.random.choice('£$€')}{self.random.randint(11, 9999) / 10}m"
        if slot == "count":
            return f"{self.random.randint(100, 99999):,}"
        return self.random.choice(_DAYS) if slot == "day" else self._name()

    def _facts(self, template: str) -> dict[str, str]:
        return {
            slot: self._invent(slot) for _, slot, _, _ in string.Formatter().parse(template) if slot
        }

    def _story(self, tellings: tuple[str, ...], summary: str) -> Item:
        telling = self.random.choice(tellings)
        facts = self._facts(telling)
        names = [value for slot, value in facts.items() if f"{{{slot}}}" in summary]
        return telling.format(**facts), summary.format(**facts), names

    def _asides(self, templates: list[str]) -> list[str]:
        return [aside.format(**self._facts(aside)) for aside in templates]

    def item(self) -> Item:
        story, summary, names = self._story(*self.random.choice(_STORIES))
        sentences = self._asides(self.random.sample(_ASIDES, self.random.choice((0, 1, 1, 2, 2))))
        sentences.insert(self.random.randint(0, len(sentences)), story)
        return " ".join(sentences), summary, names

    def long_item(self, late: bool) -> Item:
        """If `late`, over 2,000 tokens of asides come first."""
        count = self.random.randint(2, 4)
        stories = [self._story(*story) for story in self.random.sample(_STORIES, count)]
        sentences = self._asides(self.random.choices(_ASIDES, k=self.random.randint(1, 20)))
        places = sorted(self.random.sample(range(len(sentences) + count), count))
        for place, (story, _, _) in zip(places, stories, strict=True):
            sentences.insert(place, story)
        opening = self._asides(self.random.choices(_ASIDES, k=240 * late))
        _, summaries, names = zip(*stories[:2], strict=True)
        return " ".join(opening + sentences), " ".join(summaries), [*names[0], *names[1]]


def write_builtin_corpus(
    folder: Path, seed: int = 1, long: bool = False, overwrite: bool = False
) -> None:
    """The six files, and `test.names` with each test summary's names and figures between tabs."""
    writer = _Writer(seed)
    with (
        output_into_folder(folder, overwrite) as draft,
        open_splits(draft, SIZES) as outputs,
        working_file(draft / "test.names") as names,
    ):
        for split, size in SIZES.items():
            for index in range(size):
                late = index % (50 if split == "train" else 2) == 1
                document, summary, facts = writer.long_item(late) if long else writer.item()
                write_pair(outputs[split], (document, summary))
                if split == "test":
                    names.write("\t".join(facts) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--long", action="store_true")
    add_overwrite_flag(parser)
    with plain_errors():
        write_builtin_corpus(**vars(parser.parse_args()))
