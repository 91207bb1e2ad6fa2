"""Corpora that are folders, and the splits that any corpus is written as."""

import json
import random

import pytest

from pointer_generator_src.corpora.builtin import write_builtin_corpus
from pointer_generator_src.corpora.reading import read_corpus
from pointer_generator_src.corpora.records import SPLITS, UNLISTED, ReadOptions, Record
from pointer_generator_src.corpora.splitting import read_split, write_corpus
from pointer_generator_src.corpora.tokenizing import TokenOptions, tokenize_corpus
from pointer_generator_src.text.errors import InputError

from ..files import lines_of, write_lines


def read(folder):
    return list(read_corpus(folder, ReadOptions()))


def splits_of(records, folder, seed=1, most=None):
    report = write_corpus(records, folder, seed, most)
    return {split: list(read_split(folder, split)) for split in SPLITS}, report


def test_six_files(tmp_path):
    write_lines(tmp_path / "dev.document", ["a\u2028b", "c"])
    with pytest.raises(InputError, match=r"dev\.summary is missing"):
        read(tmp_path)
    write_lines(tmp_path / "dev.summary", ["d"])
    with pytest.raises(InputError, match=r"has 2 lines but .* has 1"):
        read(tmp_path)
    write_lines(tmp_path / "dev.summary", ["d", "e"])
    assert read(tmp_path) == [("a\u2028b", "d", "validation"), ("c", "e", "validation")]


def test_a_table_for_each_split(tmp_path, caplog):
    write_lines(tmp_path / "eval.csv", ["text,summary", "e,f"])
    write_lines(tmp_path / "train-00000-of-00001.csv", ["text,summary", "a,b"])
    write_lines(tmp_path / "test.jsonl", ['{"text": "c", "summary": "d"}'])
    assert read(tmp_path) == [("c", "d", "test"), ("a", "b", "train")]
    assert "left out: eval.csv" in caplog.text


def test_xsum_files_follow_the_official_split(tmp_path, caplog):
    (folder := tmp_path / "articles").mkdir()
    (folder / "1.summary").write_text(
        "[SN]TITLE[SN]\nT\n\n[SN]FIRST-SENTENCE[SN]\nS1\n\n[SN]RESTBODY[SN]\nA\nB\n"
    )
    for name in "23":
        (folder / f"{name}.data").write_text(
            f"[XSUM]INTRODUCTION[XSUM]\nS{name}\n[XSUM]RESTBODY[XSUM]\nC\n"
        )

    (work := folder / "work" / "prepared").mkdir(parents=True)
    for name in ("stamp", "test.summary"):
        (work / name).write_text("from an earlier run")

    def found():
        return sorted(
            (record.summary.strip(), record.document.split(), record.split)
            for record in read(folder)
        )

    assert [split for *_, split in found()] == [None] * 3 and "--splits" in caplog.text
    official = tmp_path / "XSum-TRAINING-DEV-TEST-SPLIT-90-5-5.json"
    official.write_text(json.dumps({"train": ["1"], "validation": [], "test": ["2"]}))
    assert found() == [("S1", ["A", "B"], "train"), ("S2", ["C"], "test"), ("S3", ["C"], UNLISTED)]
    official.write_text(json.dumps({"test": ["1", "2", "3"]}))
    assert [split for *_, split in found()] == [None] * 3


def test_stories(tmp_path):
    (tmp_path / "a.story").write_text(
        "Body.\n\nMore.\n\n@highlight\n\nFirst\n\n@highlight\n\nWhy?\n"
    )
    assert read(tmp_path) == [("Body.\n\nMore.", "First. Why?", None)]


def test_drawn_splits_depend_on_the_seed_alone_and_share_no_document(tmp_path):
    records = [Record(f"Story {n}.", f"s{n}") for n in range(100)]
    records += [Record(f"STORY  {n}", f"other{n}") for n in range(100)] + records[:7]
    splits, report = splits_of(records, tmp_path)
    numbers = {
        split: {pair[0].split()[1].strip(".") for pair in pairs} for split, pairs in splits.items()
    }
    assert [len(numbers[split]) for split in SPLITS] == [90, 5, 5]
    assert len(set.union(*numbers.values())) == 100
    assert report.skipped == {"repeated": 7} and report.kept.total() == 200
    random.Random(0).shuffle(records)
    assert sorted(splits_of(records, tmp_path)[0]["test"]) == sorted(splits["test"])
    assert sorted(splits_of(records, tmp_path, seed=2)[0]["test"]) != sorted(splits["test"])


def test_only_a_given_test_split_keeps_empty_documents(tmp_path):
    pairs = [("a\n b", "c"), (" ", "d"), ("e", ""), ("f", "g")]
    splits, report = splits_of(
        [Record(*pair, split) for pair in pairs for split in SPLITS], tmp_path, most=1
    )
    assert splits["train"] == [("a b", "c")] and len(splits["validation"]) == 2
    assert splits["test"] == [("a b", "c"), ("", "d"), ("e", ""), ("f", "g")]
    assert report.skipped["without a document"] == report.skipped["without a summary"] == 2


def test_too_few_documents(tmp_path):
    with pytest.raises(InputError, match="2 different documents"):
        splits_of([Record("a", "b"), Record("c", "d")], tmp_path)


def test_tokenizing_truncates_and_counts(tmp_path):
    records = [
        Record("Ann met Ann, then Bob.", "Ann met Bob", "train"),
        Record("Eve met", "met", "train"),
    ]
    splits_of([*records, Record("x", "y", "validation"), Record("x", "y", "test")], tmp_path)
    (out := tmp_path / "out").mkdir()
    result = tokenize_corpus(tmp_path, out, TokenOptions("words", 100, 2, 4, 9))
    vocabulary, reports = result.vocabulary, result.reports
    assert lines_of(out / "train.document") == ["Ann met Ann ￭,", "Eve met"]
    assert (vocabulary.counts, vocabulary.markers) == ({"met": 2}, 4)
    train = reports["train"]
    assert (train.cut_documents, train.unknown, train.document_tokens, train.unreachable) == (
        1,
        4,
        6,
        1,
    )


def test_the_built_in_test_names_are_unseen(tmp_path):
    write_builtin_corpus(tmp_path)
    seen = set(
        (tmp_path / "train.document")
        .read_text(encoding="utf-8")
        .replace(",", " ")
        .replace(".", " ")
        .split()
    )
    for (document, summary), names in zip(
        read_split(tmp_path, "test"), lines_of(tmp_path / "test.names"), strict=True
    ):
        assert all(name in document and name in summary for name in names.split("\t"))
        assert seen.isdisjoint(word for word in names.split() if word[0].isalpha())
