"""Damaged files are read or refused with an InputError, and any text survives a round trip."""

import csv
import json
import random
import re
from contextlib import suppress

import pytest

from pointer_generator_src.corpora.reading import read_corpus
from pointer_generator_src.corpora.records import ReadOptions
from pointer_generator_src.evaluation.rouge import METRICS, rouge
from pointer_generator_src.text.errors import InputError
from pointer_generator_src.text.hypotheses import pair_hypotheses
from pointer_generator_src.text.tokenizers import PieceTokenizer, WordTokenizer
from pointer_generator_src.text.vocabulary import Vocabulary

from .texts import read_documents

CASES = 60
ROWS = [{"text": 'He said "no", twice.', "summary": "No"}, {"text": "Café\nshut", "summary": 7}]
SCRAPS = [
    *"\"',;|\t\r\n\0 []{}:\\-.é中▁￭\u0301\u2028\ufeffaU1$",
    *("text", "null", "<space>", "<unk-1>", "'s", "\\ud800", "1e999"),
]


def corpus(path):
    return list(read_corpus(path, ReadOptions()))


def folder(path):
    return corpus(path.parent)


def documents(path):
    return list(read_documents(path, True, ReadOptions()))


SAMPLES = {
    "a.csv": ('News\nid,text,summary\n1,"He said ""no"",\ntwice.",No\n2,Café,7\n', corpus),
    "one.csv": ('sep=;\ntext\nYes, no\n\n"a;b"\n', documents),
    "a.tsv": ('text\tsummary\n"Yes," he said\tYes\nCafé\t7\n', corpus),
    "a.jsonl": ("\n".join(map(json.dumps, ROWS)), corpus),
    "a.json": (json.dumps(ROWS, indent=1), corpus),
    "a.txt": ("One.\r\nTwo é.\r\n", documents),
    "a.story": ("Body.\n\n@highlight\n\nFirst\n", folder),
    "1.summary": ("[SN]FIRST-SENTENCE[SN]\nS\n\n[SN]RESTBODY[SN]\nA\n", folder),
    "dict.txt": ("the 12\ncafé 3 #fairseq:overwrite\n<unk-0> 0\n", Vocabulary.read),
    "out.txt": ("S-1\ta\nH-1\t-0.5\tb\nH-0\t-1\tc\n", lambda p: list(pair_hypotheses(p, p))),
}


def mutate(data, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        scrap = chance.choice(SCRAPS).encode()
        insert = chance.choice([b"", scrap, scrap, scrap * 5000, chance.randbytes(1)])
        data = data[:start] + insert + data[start + chance.choice([0, 0, 1, 9]) :]
    return data


def scribble(chance):
    return "".join(chance.choices(SCRAPS, k=chance.randrange(12)))


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(tmp_path, name):
    (text, read), chance = SAMPLES[name], random.Random(0)
    for _ in range(CASES):
        data = text.encode(chance.choice(["utf-8"] * 9 + ["utf-16"]))
        (tmp_path / name).write_bytes(mutate(data, chance))
        with suppress(InputError):
            read(tmp_path / name)


@pytest.mark.parametrize("separator", ",;\t|")
def test_what_a_csv_writer_wrote_is_read_back(tmp_path, separator):
    chance = random.Random(0)
    for _ in range(CASES):
        rows = [tuple(f"a{scribble(chance)}z" for _ in range(2)) for _ in range(3)]
        rows = [tuple(re.sub("[\0\ufeff]", "", cell) for cell in row) for row in rows]
        titles = chance.choice([[], [["News"], []], [["Two\nlines"], []]])
        with open(tmp_path / "a.csv", "w", encoding="utf-8-sig", newline="") as stream:
            csv.writer(stream, delimiter=separator).writerows([*titles, ["text", "summary"], *rows])
        assert [record[:2] for record in corpus(tmp_path / "a.csv")] == rows


def test_tokens_join_into_their_text():
    chance = random.Random(0)
    texts = [scribble(chance) for _ in range(CASES * 5)]
    for tokenizer in (WordTokenizer(), PieceTokenizer.train(texts[:50], 60)):
        for text in texts:
            tokens = tokenizer.split(text)
            assert tokenizer.join(tokens) == " ".join(text.split())
            assert len(tokenizer.locate(text, tokens)) == len(tokens)


def test_pieces_of_one_huge_word():
    assert PieceTokenizer.train(["a" * 5000], 10).split("a") == ["a"]


def test_each_rouge_metric_alone():
    pair = "The boats sank. It rained.", "It rained. Two boats sank."
    assert {name: rouge(*pair, [name])[name] for name in METRICS} == rouge(*pair)
