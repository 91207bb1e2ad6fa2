"""How a summary relates to its document: what is new, repeated, or unsupported."""

from ..text.units import Holdings, find_facts
from ..text.words import ngrams, plain_words


def support_counts(summary: str, document: str) -> dict[str, tuple[int, int]]:
    """For each measure, how many units have the property and how many there are."""
    words, source = plain_words(summary), plain_words(document)
    counts = {}
    for size in range(1, 5):
        ours = ngrams(words, size)
        novel = set(ours).difference(ngrams(source, size))
        counts[f"novel_{size}grams"] = sum(gram in novel for gram in ours), len(ours)
    trigrams = ngrams(words, 3)
    counts["repeated_3grams"] = len(trigrams) - len(set(trigrams)), len(trigrams)

    # Scoring has no vocabulary, so any word whose place explains its capital may be ordinary.
    facts, holdings = find_facts(summary, is_ordinary=lambda _: True), Holdings(document)
    names = [fact for fact in facts if fact.kind != "number"]
    numbers = [fact for fact in facts if fact.kind == "number"]
    for measure, found in (("supported_names", names), ("supported_numbers", numbers)):
        counts[measure] = sum(map(holdings.holds, found)), len(found)
    return counts
