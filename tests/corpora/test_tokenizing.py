import pytest

from pointer_generator_src.corpora.records import SPLITS, TokenOptions
from pointer_generator_src.corpora.tokenizing import tokenize_corpus
from pointer_generator_src.corpora.unsupported import in_source_forms, without_guesses
from pointer_generator_src.text.codec import Codec
from pointer_generator_src.text.conventions import Conventions
from pointer_generator_src.text.faithful import Rules
from pointer_generator_src.text.markers import SPECIAL_SYMBOLS
from pointer_generator_src.text.tokenizers import Tokenizer
from pointer_generator_src.text.units import possible_facts

from ..files import write_lines


def tokenize(folder, pairs, kind="none", min_count=1, **options):
    for split in SPLITS:
        write_lines(folder / f"{split}.document", [document for document, _ in pairs])
        write_lines(folder / f"{split}.summary", [summary for _, summary in pairs])
    (out := folder / "out").mkdir(exist_ok=True)
    chosen = TokenOptions(kind, 100, min_count, 400, 20, **options)
    cut = tokenize_corpus(folder, out, chosen).source_tokens
    return cut, (out / "train.summary").read_text().splitlines()


def test_headlines_in_capitals_take_the_case_of_the_documents(tmp_path):
    pairs = [
        ("McKenzie Corp sold it to IBM", "MCKENZIE SELLS TO IBM IN JAPAN"),
        ("In Japan, an apple is dear in May", "APPLE DEAR"),
        ("Apple fell in Japan and the U.S. in a 3rd fall", "APPLE'S 3RD U.S. FALL"),
    ]
    expected = ["McKenzie SELLS to IBM in Japan", "apple dear", "Apple's 3rd U.S. fall"]
    assert tokenize(tmp_path, pairs)[1] == expected


def test_other_summaries_keep_their_case(tmp_path):
    for pairs in (
        [("nasa flew", "NASA"), ("it rained", "Rain"), ("it snowed", "Snow")],
        [("基于 svm 的方法", "基于SVM的分类方法")],
    ):
        assert tokenize(tmp_path, pairs)[1] == [summary for _, summary in pairs]


def test_documents_are_cut_where_summaries_stop_copying(tmp_path):
    document = " ".join(f"w{index}" for index in range(500))
    pairs = [(document, "w3 w90")] * 20 + [(document, "w390")]
    assert tokenize(tmp_path, pairs, copyable_share=0.95)[0] == 96
    assert tokenize(tmp_path, pairs)[0] == 400


def test_names_that_could_only_be_invented_leave_training_summaries(tmp_path):
    pairs = [
        ("Acme (acm) rose", "Acme (ACM) (VIDEO) up (again)"),
        ("Bolt rose", "Bolt <BLT.O> and Zed's 12 leap up"),
        ("Bolt and Acme rose", "Nobody"),
    ]
    assert tokenize(tmp_path, pairs, drop_unsupported=True)[1][:2] == [
        "Acme (ACM) up (again)",
        "Bolt and Zed's leap up",  # the number is a guess
    ]
    rare = tokenize(tmp_path, pairs, "words", 2, drop_unsupported=True)[1]
    assert rare[1:] == ["Bolt and leap up", "Nobody"]
    assert "Zed" in (tmp_path / "out" / "test.summary").read_text()


def test_title_case_is_learnt_in_the_documents_case_and_loses_no_word(tmp_path):
    pairs = [
        ("A flood has closed the bridge in Marlow.", "Flood Closes the Bridge in Marlow"),
        ("The zoo has a baby giraffe, says McKay.", "Baby Giraffe Delights the Zoo"),
        ("Rain closes a school and delights pupils.", "School Shuts in the Rain for Zed"),
    ]
    learnt = tokenize(tmp_path, pairs, "words", 3, drop_unsupported=True)[1]
    assert learnt[:2] == ["flood closes the bridge in Marlow", "baby giraffe delights the zoo"]
    assert "Shuts" in learnt[2]
    assert Conventions.load(tmp_path / "out").restyle(learnt[0]) == pairs[0][1]


def test_a_word_that_opens_many_summaries_is_no_name(tmp_path):
    pairs = [("The river rose near Ann.", "Floods came."), ("They saw Ann go.", "Ann left.")] * 5
    tokenize(tmp_path, pairs, "words")
    openers = Conventions.load(tmp_path / "out").openers
    rules = Rules(Codec(Tokenizer(), [*SPECIAL_SYMBOLS, "Floods", "Ann"], 9), openers)
    assert rules.is_ordinary("floods", True) and not rules.is_ordinary("ann", True)


@pytest.mark.parametrize(
    ("summary", "document", "learnt"),
    [
        ("Iran rejects deal", "Iran rejected the deal", "Iran rejected deal"),
        ("Court bans , frees", "A court banned and freed", "court banned , frees"),
        ("She dies", "She died", "She died"),
        ("Ford cars tests", "Ford card tested tests", "Ford cars tests"),
    ],
)
def test_words_are_learnt_in_the_form_that_can_be_copied(summary, document, learnt):
    assert in_source_forms(summary.split(), document.split(), True) == learnt.split()


@pytest.mark.parametrize(
    ("summary", "document", "learnt"),
    [
        ("Acme Tool Corp sets 3rd payout in May", "Div 5 cts", "sets payout in May"),
        ("Acme Corp pays out 5 on the 9th", "Div 5 cts", "pays out 5 on the"),
        ("Acme sets its payout", "Div 5 cts", "Acme sets its payout"),
        ("Acme Corp sets payout", "Acme pays 5 cts", "Acme Corp sets payout"),
        ("Acme Corp sets its payout", "It sets its payout", "Acme Corp sets its payout"),
        ("Acme Corp", "Div 5 cts", "Acme Corp"),
    ],
)
def test_guesses_about_a_bare_table_are_not_learnt(summary, document, learnt):
    def facts(text):
        return list(possible_facts(text))

    assert without_guesses(summary, document, facts) == learnt
