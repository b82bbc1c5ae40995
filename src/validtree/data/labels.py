"""Items' names: always text, in input order."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property
from itertools import zip_longest
from types import MappingProxyType
from typing import Any, TypeAlias

from validtree.data.arrow import named_columns
from validtree.runtime.errors import InputError

Labels: TypeAlias = tuple[str, ...]
Annotations: TypeAlias = Mapping[str, Labels]

MATCH_BY = ("auto", "index", "label")

_LABELS_SEARCHED = 10_000  # for a near miss
_MISSING_VALUES = {"None", "nan", "<NA>", "NaT"}  # as they print, which spares importing pandas


def as_labels(
    values: Iterable[object], count: int, what: str = "labels", of: str = "items"
) -> Labels:
    """Return one text per item, by position: the index of a pandas Series plays no part."""
    return _as_texts(values, as_text, count, what, of)


def as_annotation(values: Iterable[object], count: int, name: object) -> Labels:
    """Return one text per item as `as_labels` does, but a blank for `None`, NaN, NA and NaT."""
    return _as_texts(values, _as_text_or_blank, count, f"values of {name!r}", "items")


def _as_texts(
    values: Iterable[object], convert: Callable[[object], str], count: int, what: str, of: str
) -> Labels:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(
            f"{what} must be a sequence with an entry for each of the {of}; got {values!r}."
        )
    texts: Any = tuple(values)
    if not {str}.issuperset(map(type, texts)):
        texts = map(convert, texts)
    if len(texts := tuple(texts)) != count:
        raise InputError(f"There are {len(texts):,} {what} for {count:,} {of}.")
    return tuple(texts)


def as_text(value: object) -> str:
    """Return a value as a label. Bytes, as HDF5 and NumPy may hold them, are decoded."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _as_text_or_blank(value: object) -> str:
    text = as_text(value)
    return "" if text in _MISSING_VALUES and not isinstance(value, str | bytes) else text


def in_order_of(labels: Labels, values: Any, owner: str = "the items") -> Any:
    """Return a mapping's or a Series' values for these labels, and anything else as it is.

    A Series goes by position if its index does not contradict that. So it does if the index is of
    integers and not just these labels, because row numbers and labels can meet by chance.
    """
    if isinstance(values, Mapping):
        keys, in_turn = tuple(map(as_text, values)), list(values.values())
        return [in_turn[at] for at in _places(labels, keys, owner, "the mapping")]
    if not hasattr(values, "iloc"):
        return values
    index, wanted = tuple(map(as_text, values.index)), set(labels)
    moved = (own != label and own in wanted for own, label in zip_longest(index, labels))
    if values.index.dtype.kind in "iu" and set(index) != wanted:
        return values
    if not (any(moved) or (len(index) > len(labels) and wanted.issubset(index))):
        return values
    return values.iloc[_places(labels, index, owner, "the Series' index")]


def _places(labels: Labels, index: Labels, owner: str, other: str) -> list[int]:
    """Return where each label stands in an index, which may hold others too."""
    wanted = set(labels)
    kept = [at for at, label in enumerate(index) if label in wanted]
    among = tuple(index[at] for at in kept)
    return [kept[at] for at in positions_of(labels, among, owner, other)]


def repeated(labels: Labels) -> str | None:
    """Return the first label that stands more than once, if any does."""
    if len(set(labels)) == len(labels):
        return None
    return next(label for label, count in Counter(labels).items() if count > 1)


def printable(label: str) -> str:
    """Return a label with its line breaks and terminal control codes spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in label)


def positions_of(labels: Labels, among: Labels, owner: str, other: str) -> list[int]:
    """Return where each of `labels` stands in `among`, which holds the same labels once each.

    `owner` and `other` are what an error calls the two.
    """
    for group, name in (labels, owner), (among, other):
        if (twice := repeated(group)) is not None:
            raise InputError(
                f"The label {twice!r} stands twice in {name}, so it cannot be matched."
            )
    position = {label: index for index, label in enumerate(among)}
    for label in labels:
        if label not in position:
            raise InputError(f"The label {label!r} is in {owner} but not in {other}.")
    if extra := set(among).difference(labels):
        raise InputError(f"The label {min(extra)!r} is in {other} but not in {owner}.")
    return [position[label] for label in labels]


class Items:
    """What data and trees have in common: a count of items, their labels and notes on them."""

    read_settings: dict[str, Any] | None = None
    """For data from a file, the keywords that it was read with."""

    def __init__(
        self,
        n_items: int,
        labels: Iterable[object] | None,
        annotations: Mapping[str, Iterable[object]] | None,
        from_frame: bool = False,
    ) -> None:
        if not hasattr(n_items, "__index__"):
            raise InputError("n_items must be a whole number; give names as labels=.")
        if n_items <= 0:
            raise InputError("There are no items.")
        self._n_items = n_items
        self._has_labels = labels is not None
        self._labels = None if labels is None else as_labels(labels, n_items)
        self.match_by = "index" if from_frame and labels is None else "auto"
        """What an item's number says about who it is; see `are_matched_by_label`."""
        self._annotations: dict[str, Labels] = {}
        if (annotations := named_columns(annotations)) is not None:
            if not hasattr(annotations, "items"):
                raise InputError('annotations must be named columns, as in {"species": values}.')
            for name, column in annotations.items():
                self._annotations[str(name)] = as_annotation(self.aligned(column), n_items, name)

    @property
    def n_items(self) -> int:
        """The number of items."""
        return self._n_items

    @property
    def has_labels(self) -> bool:
        """Whether the items were given names."""
        return self._has_labels

    @property
    def labels(self) -> Labels:
        """Each item's name; its number from 0, as text, if none was given."""
        if self._labels is None:
            self._labels = tuple(map(str, range(self._n_items)))
        return self._labels

    @property
    def annotations(self) -> Annotations:
        """Named columns of text about the items, such as a species. They decide nothing."""
        return MappingProxyType(self._annotations)

    def name_item(self, item: int) -> str:
        """Return an item's name as a message gives it."""
        return repr(self.labels[item]) if self._has_labels else f"item {item}"

    def aligned(self, column: Any) -> Any:
        """Return a mapping or a Series of these items in their order; anything else as it is."""
        is_named = self._has_labels or self.match_by == "index"
        is_indexed = isinstance(column, Mapping) or (is_named and hasattr(column, "iloc"))
        return in_order_of(self.labels, column) if is_indexed else column

    def index_of(self, items: Iterable[int | str]) -> list[int]:
        """Return the numbers of distinct items, given as labels (text) or numbers (integers)."""
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise InputError(f"Give a list of labels or item numbers; got {items!r}.")
        items = list(items)
        position = self._positions({item for item in items if isinstance(item, str)})
        numbers = [position[x] if isinstance(x, str) else self._number(x) for x in items]
        if len(set(numbers)) < len(numbers):
            twice = next(number for number, count in Counter(numbers).items() if count > 1)
            raise InputError(
                f"The group repeats {self.name_item(twice)}. List each member once. A mask must "
                "hold True and False: for one of zeros and ones, use mask == 1."
            )
        return numbers

    @cached_property
    def _position(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def _positions(self, wanted: set[str]) -> Mapping[str, int]:
        """Return the number of each wanted label, which must name exactly one item."""
        if not wanted:
            return {}
        position = self._position
        if absent := [label for label in wanted if label not in position]:
            close = get_close_matches(min(absent), self.labels[:_LABELS_SEARCHED], n=1)
            hint = f" Did you mean {close[0]!r}?" if close and self._has_labels else ""
            raise InputError(f"No item is labelled {min(absent)!r}.{hint}")
        if len(position) < self._n_items:
            twice = repeated(tuple(label for label in self.labels if label in wanted))
            if twice is not None:
                raise InputError(f"{self.labels.count(twice):,} items are labelled {twice!r}.")
        return position

    def _number(self, item: int) -> int:
        if isinstance(item, bool) or not hasattr(item, "__index__") or not 0 <= item < self.n_items:
            raise InputError(f"Items are numbered 0 to {self.n_items - 1}; got {item!r}.")
        if type(item) is int and self._has_labels and self._position.get(str(item), item) != item:
            raise InputError(
                f"{item} is both an item's number and another's label. "
                f"Write '{item}' for the label, or give numbers as a NumPy array."
            )
        return int(item)


def are_matched_by_label(first: Items, second: Items) -> bool:
    """Return whether two sets of items are matched by label, and not by position.

    They are if both have labels. If only one has, they are in two cases. Its `match_by` is
    `"label"`, because its order means nothing, as in Newick. Or the other's is `"index"`, a data
    frame's default index, and the labels are that index in some order, as after a sort.
    """
    if first.has_labels == second.has_labels:
        return first.has_labels
    named, unnamed = (first, second) if first.has_labels else (second, first)
    if named.match_by == "label":
        return True
    return unnamed.match_by == "index" and set(named.labels) == set(unnamed.labels)
