"""The words that tell a group's texts from the others.

A word that is in a share p of the group's texts, and q of all texts, has the term p·log(p/q) in
their Kullback-Leibler divergence (Tomokiyo and Hurst, 2003). Its score is that times its inverse
document frequency, log(1/q). Common words score little, so no language needs a list of stop words.
The time is linear in the texts' length.
"""

from collections.abc import Sequence

import numpy as np

from validtree.analysis.grouping import Grouping

_TEXTS_JUDGED = 1000
_FEWEST_WORDS = 3
_LEAST_RATIO = 1.5  # of p to q


def are_texts(column: Sequence[str]) -> bool:
    """Return whether most entries are distinct and of several words, unlike names and classes."""
    sample = [text for text in column[:: 1 + len(column) // _TEXTS_JUDGED] if text]
    return 2 * len({text for text in sample if len(text.split()) >= _FEWEST_WORDS}) > len(sample)


def telling_words(texts: Sequence[str], grouping: Grouping, count: int) -> list[list[str]]:
    """Return each group's best words, among those that two of its texts have, or its only one."""
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(binary=True, token_pattern=r"\w[\w'’]*\w")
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
    best = order[np.arange(len(order)) - group[order].searchsorted(group[order]) < count]
    for at, text in zip(group[best], vectorizer.get_feature_names_out()[word[best]], strict=True):
        words[at].append(text)
    return words
