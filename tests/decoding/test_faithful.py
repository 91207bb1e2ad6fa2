import math
import random
import re

import pytest
import torch

from pointer_generator_src import Summarizer
from pointer_generator_src.decoding.candidates import (
    Checks,
    Choices,
    GuardedBeams,
    guarded_extensions,
)
from pointer_generator_src.decoding.search import search
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.pipelines.sections import BySections
from pointer_generator_src.storage.model_folder import ModelFolder
from pointer_generator_src.text.byte_pairs import BytePairTokenizer
from pointer_generator_src.text.codec import EOS, PAD, Codec
from pointer_generator_src.text.faithful import Guard, Place, Rules
from pointer_generator_src.text.markers import SPECIAL_SYMBOLS, marker
from pointer_generator_src.text.tokenizers import PieceTokenizer, Tokenizer, WordTokenizer

from ..models import building

DOCUMENT = "On 3 May, McKenzie paid £8.8m for 4,210 shares in Łódź. 北京有12个区。"
OTHER = "the floods . The Smith paid 8 , 42 or 4,21 to McKen in 2,104 . 1 May I Floods iPhone 210"
TOKENIZERS = {
    "words": WordTokenizer,
    "pieces": lambda: PieceTokenizer.train([OTHER, "the floods " * 20], 60),
    "none": Tokenizer,
}


@pytest.fixture(scope="module", params=TOKENIZERS)
def codec(request):
    tokenizer = TOKENIZERS[request.param]()
    words = dict.fromkeys(tokenizer.split(OTHER) + tokenizer.split("8.8, (3) a-4"))
    return Codec(tokenizer, [*SPECIAL_SYMBOLS, *words, *map(marker, range(80))], 80)


def allows(codec, summary, document=DOCUMENT):
    tokens = codec.tokenizer.split(summary)
    symbols = [*codec.symbols, *tokens]
    codec = Codec(codec.tokenizer, symbols, 80)
    guard, place = Guard(Rules(codec), document, codec.encode(document)), Place()
    for index in [*map(symbols.index, tokens), EOS]:
        place = place and guard.advance(place, index)
    return place is not None


@pytest.mark.parametrize(
    ("summary", "allowed"),
    [
        ("McKenzie paid £8.8m on 3 May.", True),
        ("4,210, or 12.", True),
        ("The floods hit Łódź. Floods end, I say", True),
        ("北京12个", True),
        ("北京2个", False),
        ("paid 8", False),
        ("210 shares", False),
        ("4,21 shares", False),
        ("4210 shares", True),
        ("3.12", False),
        ("Smith paid", False),
        ("to McKen", False),
        ("McKenzies paid", False),
        ("paid in Floods", False),
        ("an iPhone", False),
    ],
)
def test_the_rule(codec, summary, allowed):
    assert allows(codec, summary) == allowed


def test_a_document_in_capitals_constrains_only_numbers(codec):
    assert allows(codec, "PAID SMITH 3", DOCUMENT.upper())
    assert not allows(codec, "PAID 42", DOCUMENT.upper())


def test_a_number_that_truncation_cut_is_not_the_documents():
    codec = Codec(Tokenizer(), [*SPECIAL_SYMBOLS, "7", "12"], 2)
    guard = Guard.from_tokens(Rules(codec), codec.encode("7 12"))
    assert guard.advance(Place(), 4) and not guard.advance(Place(), 5)


@pytest.mark.parametrize("seed", range(3))
def test_lazy_checks_choose_what_a_full_mask_would(codec, seed):
    torch.manual_seed(seed)
    guard = Guard(Rules(codec), DOCUMENT, codec.encode(DOCUMENT))
    beams, totals, size = GuardedBeams(Checks(guard), 3), torch.zeros(1, 1), len(codec.word_ids) + 4
    for _ in range(8):
        scores = torch.randn(1, len(beams.places), size).exp().log()
        scores[..., [PAD, EOS]] = -math.inf
        mask = [[guard.advance(place, i) is None for i in range(size)] for place in beams.places]
        masked = (scores + totals[..., None]).masked_fill(torch.tensor(mask), -math.inf)
        choices = Choices(scores.exp(), totals.numpy(), totals[:, :0])
        parents, tokens, *_ = guarded_extensions(choices, [beams], 0)
        kept = len(beams.places)
        totals = masked[0, parents[:, :kept], tokens[:, :kept]]
        assert totals[0].tolist() == [t for t in masked.flatten().topk(3).values if t > -math.inf]
        if not kept:
            break


@pytest.mark.parametrize("beam", [1, 4])
def test_a_random_model_invents_nothing(codec, beam):
    model = building.build(dictionary=building.make_dictionary(codec.symbols[4:]))
    dictionary = "".join(f"{symbol} 1\n" for symbol in codec.symbols[4:])
    options = SearchOptions(beam=beam, min_length=4, max_length=6, no_repeat_ngram_size=1)
    folder = ModelFolder(model.network, dictionary, codec.tokenizer, options)
    summarizer = Summarizer(BySections(folder, [torch.device("cpu")], "fp32"))
    generator = random.Random(1)
    documents = [" ".join(generator.sample(DOCUMENT.split(), 6)) + " to" for _ in range(40)]

    def invented(**options):
        found = []
        for document, result in zip(
            documents, summarizer.summarize(documents, **options), strict=True
        ):
            numbers = r"\d+(?:[.,:/]\d+)*"
            found += set(re.findall(numbers, result.summary)) - set(re.findall(numbers, document))
            found += re.findall(r"Smith|iPhone|McKen\b", result.summary)
        return found

    assert not invented(faithful=True)
    model.decoder.project_p_gens.bias.data += 4  # now it mostly generates
    assert invented() and not invented(faithful=True)


def test_an_unfinished_name_cannot_go_on_with_invisible_bytes():
    from tokenizers import ByteLevelBPETokenizer

    library = ByteLevelBPETokenizer()
    library.train_from_iterator(["Rokemi"], vocab_size=256, show_progress=False)
    tokenizer = BytePairTokenizer(library.to_str(), verbatim=True)
    codec = Codec(tokenizer, [*SPECIAL_SYMBOLS, *tokenizer.symbols()], 80)
    document = "Rokemi won."
    guard, place = Guard(Rules(codec), document, codec.encode(document)), Place()
    for index in codec.known_ids(tokenizer.split("so Rok")):
        place = guard.advance(place, index)
    stray, taken = codec.word_ids["Ã"], 0
    while taken < 10 and (place := guard.advance(place, stray)):
        taken += 1
    assert taken < 4


def test_a_beam_takes_over_where_greedy_search_meets_a_dead_end():
    network, source = building.build().network, torch.tensor([[5, 6, 7, 8, EOS], [9, 4, 6, 5, EOS]])
    options = SearchOptions(beam=1, min_length=3, max_length=6)
    plain = [found[0].tokens for found in search(network, source, options)]

    class Trap:
        """Nothing may follow the token that greedy search starts with."""

        def advance(self, place, index):
            if place.whole:
                return Place(("x",), whole=bool(place.chunk) or index != plain[1][0], unsure=1)
            return None

    free, trapped = (x[0] for x in search(network, source, options, [Checks(), Checks(Trap())]))
    assert free.tokens == plain[0] and len(trapped.tokens) > 3 and trapped.tokens[0] != plain[1][0]
