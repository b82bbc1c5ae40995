"""Items' names: always text, in input order."""

from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property
from types import MappingProxyType
from typing import Any, TypeAlias

from validtree.runtime.errors import InputError

Labels: TypeAlias = tuple[str, ...]
Annotations: TypeAlias = Mapping[str, Labels]

_LABELS_SEARCHED = 10_000  # for a near miss
_PLAIN_SEARCHES = 12  # take as long as indexing all labels


def as_labels(
    values: Iterable[object], count: int, what: str = "labels", of: str = "items"
) -> Labels:
    """One text per item, by position: the index of a pandas Series plays no part."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(
            f"{what} must be a sequence with an entry for each of the {of}; got {values!r}."
        )
    labels: Any = tuple(values)
    if not {str}.issuperset(map(type, labels)):
        labels = tuple(map(str, labels))
    if len(labels) != count:
        raise InputError(f"There are {len(labels):,} {what} for {count:,} {of}.")
    return tuple(labels)


def in_order_of(labels: Labels, values: Any) -> Any:
    """A pandas Series that is indexed by these labels, in their order; anything else as it is."""
    index = tuple(map(str, values.index)) if hasattr(values, "iloc") else ()
    if index == labels or set(index) != set(labels) or index == tuple(map(str, range(len(index)))):
        return values
    return values.iloc[positions_of(labels, index, "the items", "the Series' index")]


def repeated(labels: Labels) -> str | None:
    """The first label that stands more than once, if any does."""
    if len(set(labels)) == len(labels):
        return None
    return next(label for label, count in Counter(labels).items() if count > 1)


def printable(label: str) -> str:
    """A label with its line breaks and terminal control codes spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in label)


def positions_of(labels: Labels, among: Labels, owner: str, other: str) -> list[int]:
    """Where each of `labels` stands in `among`, which must hold the same labels once each."""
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

    _searches = 0

    def __init__(
        self,
        n_items: int,
        labels: Iterable[object] | None,
        annotations: Mapping[str, Iterable[object]] | None,
    ) -> None:
        if not hasattr(n_items, "__index__"):
            raise InputError("n_items must be a whole number; give names as labels=.")
        if n_items <= 0:
            raise InputError("There are no items.")
        self._n_items = n_items
        self._has_labels = labels is not None
        self._labels = None if labels is None else as_labels(labels, n_items)
        self._annotations: dict[str, Labels] = {}
        if annotations is not None:
            if not hasattr(annotations, "items"):
                raise InputError('annotations must be named columns, as in {"species": values}.')
            for name, column in annotations.items():
                notes = in_order_of(self._labels or (), column)
                self._annotations[str(name)] = as_labels(notes, n_items, f"values of {name!r}")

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
        """An item as a message names it."""
        return repr(self.labels[item]) if self._has_labels else f"item {item}"

    def index_of(self, items: Iterable[int | str]) -> list[int]:
        """Item numbers for labels (text) or numbers (integers)."""
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise InputError(f"Give a list of labels or item numbers; got {items!r}.")
        return [
            self._place(item) if isinstance(item, str) else self._number(item) for item in items
        ]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def _place(self, label: str) -> int:
        self._searches += 1
        if self._searches <= _PLAIN_SEARCHES and self.labels.count(label) == 1:
            return self.labels.index(label)
        if label not in self._places:
            close = get_close_matches(label, self.labels[:_LABELS_SEARCHED], n=1)
            hint = f" Did you mean {close[0]!r}?" if close and self._has_labels else ""
            raise InputError(f"No item is labelled {label!r}.{hint}")
        if len(self._places) < self._n_items and (count := self.labels.count(label)) > 1:
            raise InputError(f"{count:,} items are labelled {label!r}.")
        return self._places[label]

    def _number(self, item: int) -> int:
        if isinstance(item, bool) or not hasattr(item, "__index__") or not 0 <= item < self.n_items:
            raise InputError(f"Items are numbered 0 to {self.n_items - 1}; got {item!r}.")
        if type(item) is int and self._has_labels and self._places.get(str(item), item) != item:
            raise InputError(
                f"{item} is both an item's number and another's label. "
                f"Write '{item}' for the label, or give numbers as a NumPy array."
            )
        return int(item)
