"""The simplest way to choose keys, which `--fix-suggest` has to beat."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from wordfreq import zipf_frequency

from kbcheck.note.words import words


def baseline_keys(texts: Mapping[str, str], language: str) -> dict[str, list[str]]:
    """Each note's 20 best words by tf-idf, weighted toward the rare, and its 10 best adjacent pairs."""
    found = {name: words(text) for name, text in texts.items()}
    counts = {name: Counter([*own, *map(" ".join, pairwise(own))]) for name, own in found.items()}
    having = Counter(term for own in counts.values() for term in own)
    zipf = {term: zipf_frequency(term, language) for term in having if " " not in term and not term.isdigit()}
    keys = {}
    for name, own in counts.items():
        tf_idf = {term: count * math.log(1 + len(texts) / having[term]) for term, count in own.items()}
        rare = {term: tf_idf[term] * (6 - max(zipf[term], 2.5)) for term in own if zipf.get(term, 9) <= 4.4}
        pairs = {term: tf_idf[term] for term in own if " " in term}
        keys[name] = [
            term
            for best in (Counter(rare).most_common(20), Counter(pairs).most_common(10))
            for term, _ in best
        ]
    return keys
