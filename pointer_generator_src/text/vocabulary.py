"""The words a model can generate, followed by its position markers."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from .errors import InputError
from .files import PathLike, read_lines
from .markers import SPECIAL_SYMBOLS, is_reserved, marker, marker_position
from .outputs import working_file

_ENTRY = re.compile(r"([^ \t]+)(?:[ \t]+(-?[0-9]{1,18})[0-9.e+-]*(?: #fairseq:overwrite)?)?")


@dataclass(frozen=True)
class Vocabulary:
    counts: dict[str, int]  # in dictionary order
    markers: int

    @classmethod
    def build(
        cls, sentences: Iterable[Iterable[str]], size: int, markers: int, min_count: int = 1
    ) -> "Vocabulary":
        """The most frequent words. `size` includes fairseq's four special symbols."""
        counts: Counter[str] = Counter()
        for words in sentences:
            counts.update(words)
        ranked = sorted(
            (item for item in counts.items() if item[1] >= min_count and not is_reserved(item[0])),
            key=lambda item: (-item[1], item[0]),
        )
        return cls(dict(ranked[: max(0, size - len(SPECIAL_SYMBOLS))]), markers)

    @classmethod
    def read(cls, path: PathLike) -> "Vocabulary":
        """Read a list of words or a fairseq dictionary, with or without markers."""
        counts, markers = {}, 0
        for number, line in enumerate(read_lines(path), 1):
            if not line.strip():
                continue
            entry = _ENTRY.fullmatch(line.strip(" \t"))
            if entry is None:
                raise InputError(
                    f"{path}, line {number}: a vocabulary line holds one word, or a word and its "
                    f"count, but this one is {line[:60]!r}"
                )
            if marker_position(entry[1]) is not None:
                markers += 1
            elif not is_reserved(entry[1]):
                counts[entry[1]] = int(entry[2] or 0)
        if not counts and not markers:
            raise InputError(f"{path} holds no words; give a word list or a fairseq dictionary")
        return cls(counts, markers)

    @cached_property
    def known(self) -> frozenset[str]:
        return frozenset(self.counts)

    def write(self, path: PathLike) -> None:
        """Write a fairseq dictionary."""
        with working_file(path) as output:
            output.writelines(f"{word} {count}\n" for word, count in self.counts.items())
            output.writelines(f"{marker(position)} 0\n" for position in range(self.markers))
