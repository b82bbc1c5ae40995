"""The words that tell a group's texts from the others.

A word that is in a share p of the group's texts, and q of all texts, has the term p·log(p/q) in
their Kullback-Leibler divergence (Tomokiyo and Hurst, 2003). Its score is that times its inverse
document frequency, log(1/q). Common words score little in any language, and English stop words
are dropped too. The time is linear in the texts' length.
"""

import re
from collections.abc import Sequence

import numpy as np

from validtree.analysis.grouping import Grouping

_LEAST_RATIO = 1.5  # of p to q
# scikit-learn's stop words lack the first of these sets, and the second can name a topic.
_MORE_STOP_WORDS = {"did", "does", "doing", "having", "just"}
_TOPIC_WORDS = {"amount", "back", "bill", "call", "fire", "interest", "mill", "name", "system"}


def telling_words(texts: Sequence[str], grouping: Grouping, count: int) -> list[list[str]]:
    """Return each group's best words, among those that two of its texts have, or its only one."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

    stop_words = sorted((ENGLISH_STOP_WORDS | _MORE_STOP_WORDS) - _TOPIC_WORDS)
    # A word ends at an apostrophe, so that "it's" and "l'eau" leave "it" and "eau"; "don't" goes.
    # So do two digits, such as a price's cents.
    pattern = r"\b(?!\d\d\b)\w\w+\b(?!['’]t\b)(?<!['’](?:ll|re|ve))"
    vectorizer = CountVectorizer(binary=True, token_pattern=pattern, stop_words=stop_words)
    words: list[list[str]] = [[] for _ in grouping.size]
    if not any(map(vectorizer.build_analyzer(), texts)):
        return words
    has_word = vectorizer.fit_transform(texts)
    found = (grouping.indicator() @ has_word).tocoo()
    size = grouping.size[found.row]
    p, q = found.data / size, np.bincount(has_word.indices)[found.col] / len(texts)
    score = p * np.log(p / q) * np.log(1 / q)
    is_telling = (p >= _LEAST_RATIO * q) & (found.data >= np.minimum(size, 2))
    group, word = found.row[is_telling], found.col[is_telling]
    order = np.lexsort([word, -score[is_telling], group])
    best = order[np.arange(len(order)) - group[order].searchsorted(group[order]) < 2 * count]
    for at, text in zip(group[best], vectorizer.get_feature_names_out()[word[best]], strict=True):
        if len(words[at]) < count and _singular(text) not in map(_singular, words[at]):
            words[at].append(text)
    return words


def _singular(word: str) -> str:
    """Return one spelling for `cat` and `cats`, `candy` and `candies`, `cookie` and `cookies`."""
    return re.sub("ie$", "y", word.removesuffix("s"))
