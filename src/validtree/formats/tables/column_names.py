"""What the name of a column says of its contents.

Names are compared word by word, so `PatientNo`, `patient_no` and `Patient No.` are alike.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+|#")


def _one_of(*lists: str) -> frozenset[str]:
    return frozenset(" ".join(lists).split())


_IDENTIFIERS = _one_of(
    "id ids uid uuid guid oid fid iid pid sid cid identifier idx barcode accession isbn ssn mrn",
    "sku pmid seqn md5 zipcode postcode postalcode plz fips geoid",
)
_LONG_CODES = _one_of("zip postal phone telephone tel timestamp date")
_UNITS_OF_STUDY = _one_of(
    "sample subject subj patient participant respondent student customer client user employee",
    "person individual specimen isolate household member gene item name",
)
# These name a measurement as often as an identifier, unless a word such as "number" follows.
_COUNTABLES = _one_of(
    "row obs observation index record case account order invoice serial site plot station store",
    "animal tag ring product tax pat doc document run trial ticket catalog catalogue key ref",
)
_NUMBERINGS = _one_of("no nr num number nummer numero número code key index # номер 编号 番号")
_QUANTITIES = _one_of(
    "n count counts total sum mean avg rate ratio score size length lines of per pct percent",
    "share mm cm km kg diameter distance days age has is",
)
_CLASSES = _one_of(
    "label class cluster group target species category type outcome diagnosis batch fold"
)
_PAIR_ENDS = _one_of(
    "source target src dst from to query ref reference subject match hit origin destination",
    "head tail first second left right parent child sender receiver recipient follower followee",
    "ego alter",
)
_PAIR_MEMBERS = _PAIR_ENDS | _UNITS_OF_STUDY
_PAIR_MEMBERS |= _one_of("node vertex friend neighbor neighbour partner contact actor author other")
_TWINS = {("1", "2"), ("a", "b"), ("i", "j"), ("u", "v")}
_VALUES = {
    "distances": _one_of("distance dist d dissimilarity divergence km length"),
    "similarities": _one_of(
        "similarity sim s identity pident ani dst jaccard cosine correlation corr cor r r2",
        "kinship affinity strength score count",
    ),
}
_AXES = _one_of(
    "year years yr jahr année año date time timepoint month week day hour quarter wave dose",
    "replicate rep unit units",
)
_POSITIONS = _one_of("depth distance dist position age time year yr day hour")


@lru_cache(maxsize=64)  # each name is put to several tests in a row
def words_of(name: str) -> tuple[str, ...]:
    """Return a name's words in lower case: `patientID_2` gives patient, id and 2."""
    return tuple(word.lower() for word in _WORD.findall(name))


def names_identifier(name: str) -> bool:
    """Return whether a column of this name identifies things, and measures nothing."""
    words = words_of(name)
    if not words or _QUANTITIES.intersection(words):
        return False
    together = "".join(words)
    if _IDENTIFIERS.intersection([words[-1], together]) or words[-1] in ("name", "code", "nr"):
        return True
    if together.endswith(("nummer", "numero", "número")):
        return True
    if words[0] in _IDENTIFIERS and not words[-1].isdigit():  # ID2 is a gene, or a sample
        return True
    stems = {together.removesuffix(end) for end in (*_NUMBERINGS, "id", "name", "names")}
    if together in _UNITS_OF_STUDY or together in ("#", "unnamed0"):
        return True
    return not (stems - {together}).isdisjoint(_UNITS_OF_STUDY | _COUNTABLES)


def may_name_identifier(name: str) -> bool:
    """Return whether a name, such as `No.` or `flight number`, fits identifiers and counts."""
    words = words_of(name)
    if not words or _QUANTITIES.intersection(words):
        return False
    return words[-1] in _NUMBERINGS or "".join(words) in _COUNTABLES


def names_long_code(name: str) -> bool:
    """Return whether a name, such as `zip` or `date`, makes long whole numbers identifiers."""
    words = words_of(name)
    return not _LONG_CODES.isdisjoint(words) and _QUANTITIES.isdisjoint(words)


def may_name_code(name: str) -> bool:
    """Return whether a name fits any kind of numbers that are no measurements."""
    tests = names_identifier, may_name_identifier, names_long_code, names_class, names_count
    return any(test(name) for test in tests)


def names_rows(corner: str) -> bool:
    """Return whether a table's top left cell says that the labels of the rows stand below it."""
    return names_identifier(corner) or (may_name_identifier(corner) and len(words_of(corner)) == 1)


def names_class(name: str) -> bool:
    """Return whether a name, such as `target` or `cell_type`, is that of a known class."""
    words = words_of(name)
    return bool(words) and words[-1] in _CLASSES and not _counts(words)


def names_count(name: str) -> bool:
    """Return whether a name, such as `numOtus` or `n_genes`, announces a number of things."""
    return _counts(words_of(name))


def _counts(words: Sequence[str]) -> bool:
    return not _QUANTITIES.isdisjoint(words) or not _NUMBERINGS.isdisjoint(words[:1])


def names_axis(name: str) -> bool:
    """Return whether a name, such as `year` or `unit`, tells repeated measurements apart."""
    return "".join(words_of(name)) in _AXES


def names_position(name: str) -> bool:
    """Return whether a name, such as `depth_cm` or `Age (BP)`, may place samples in a series."""
    return not _POSITIONS.isdisjoint(words_of(name))


def names_pair(first: str, second: str) -> bool:
    """Return whether two names, such as `from` and `to` or `IID1` and `IID2`, are a pair's."""
    ones, others = words_of(first), words_of(second)
    if len(ones) != len(others):
        return False
    differing = [words for words in zip(ones, others, strict=True) if words[0] != words[1]]
    if len(differing) != 1:
        return False
    is_lone_letter = len(ones) == 1 and differing[0] in (("1", "2"), ("a", "b"))
    return _PAIR_ENDS.issuperset(differing[0]) or (differing[0] in _TWINS and not is_lone_letter)


def begins_with_pair(names: Sequence[str]) -> bool:
    """Return whether the first two names are a pair's, and no series such as x1, x2, x3."""
    goes_on = len(names) > 2 and names[2].lower() in (names[1][:-1].lower() + x for x in "3ck")
    return len(names) > 1 and names_pair(*names[:2]) and not goes_on


def names_pair_member(name: str) -> bool:
    """Return whether a name, such as `person` or `friend`, is a role in a pair, and no label."""
    return "".join(words_of(name)).removesuffix("s") in _PAIR_MEMBERS


def value_rank(name: str, kind: str | None) -> int:
    """Return 2 if a name is usual for this kind of value, 1 if for any value, and else 0."""
    words = {*words_of(name), name.lower()}
    if words & _VALUES.get(kind or "", frozenset()):
        return 2
    return int(bool(words & {"weight", "value"}.union(*_VALUES.values())))
