"""What a user can say about a file. The command line's help reads this, so it stays light."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from validtree.runtime.errors import InputError, check_choice

KINDS = ("points", "distances", "similarities")
LAYOUTS = ("matrix", "pairs", "diagonal", "no-diagonal", "long")
MISSING = ("error", "pairwise", "drop", "mean", "zero")
FOR_GOWER = ("weights", "categorical", "ordered")
_FOR_POINTS = (
    *("metric", "p", "annotate", "transpose", "standardize", "missing"),
    *("min_present", "transform", "most_variable", "components", *FOR_GOWER),
)
_SHELL_WORD = re.compile(r"\w[-\w,:]*")


@dataclass(frozen=True)
class Settings:
    """The arguments of `read`. What is left unset is worked out from the file."""

    kind: str | None = None
    metric: str | Callable[..., float] | None = None
    p: float | None = None
    label: str | None = None
    features: Sequence[str] = ()
    annotate: Sequence[str] = ()
    items: Sequence[str] = ()
    transpose: bool = False
    standardize: bool = False
    missing: str | None = None
    min_present: float | None = None
    na: Sequence[str] = ()
    transform: str | None = None
    most_variable: int | None = None
    components: int | None = None
    weights: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ordered: Sequence[str] = ()
    metadata: str | None = None
    labels: str | None = None
    symmetrize: str | None = None
    layout: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    as_flags: bool = False
    """Whether messages name a setting as the command line does."""
    as_new_rows: bool = False
    """Whether the rows are to join others, and so keep even the columns that they leave empty."""

    def __post_init__(self) -> None:
        choices = {"kind": KINDS, "missing": MISSING, "layout": LAYOUTS, "decimal": (".", ",")}
        for name, allowed in choices.items():
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, allowed)
        if isinstance(self.metric, str):
            object.__setattr__(self, "metric", self.metric.lower())
        if self.delimiter in (r"\t", "tab"):  # a tab is hard to type in a shell
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"The delimiter must be one character; got {self.delimiter!r}.")
        if (share := self.min_present) is not None and not (
            isinstance(share, Real) and 0 <= share <= 1
        ):
            raise InputError(
                f"{self.spell('min_present')} takes a share from 0 to 1; got {share!r}."
            )
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, ValueError, TypeError):
                known = self.spell("encoding", "utf-8", "cp1252", "gbk")
                raise InputError(f"No encoding is named {self.encoding!r}. Try {known}.") from None
        if self.wants_matrix:
            self.refuse(_FOR_POINTS, f"{self.kind}, only to points")
            if self.layout == "long":
                raise InputError(f"{self.spell('layout', 'long')} is for points. Use 'pairs'.")
        elif self.kind == "points":
            self.refuse(["items"], "points, only to a list of pairs")
        if self.metric == "gower":
            self.refuse(["transpose"], "the gower metric, which needs a column for each feature")
        else:
            self.refuse(FOR_GOWER, f"this metric, only with {self.spell('metric', 'gower')}")

    def to_json(self) -> dict[str, Any]:
        """Return the settings that were given, as JSON values. A metric function is left out."""
        return {
            field.name: list(value) if field.default == () else value
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
            and not field.name.startswith("as_")
            and not callable(value)
        }

    @property
    def wants_matrix(self) -> bool:
        """Whether the numbers are said to be distances or similarities."""
        return self.kind in KINDS[1:]

    def refuse(self, names: Sequence[str], what: str) -> None:
        """Refuse any of these settings, which would have no effect on `what`."""
        for name in names:
            if getattr(self, name) not in (None, False, (), []):
                raise InputError(f"{self.spell(name)} does not apply to {what}.")

    def ask_kind(self, cause: str, points_too: bool = True) -> InputError:
        """Return the error for a file that could hold distances or similarities."""
        kinds = self.spell("kind", *KINDS[1:])
        rest = f" If each row is an item's features after all, use {self.spell('kind', 'points')}."
        return InputError(f"{cause}. Say which it holds: {kinds}.{rest * points_too}")

    def choose_sheet(self, names: Sequence[str], what: str) -> str:
        """Return the one part of a file to read, among its `what`."""
        if self.sheet in names or (self.sheet is None and len(names) == 1):
            return self.sheet or names[0]
        listed = ", ".join(map(repr, names)) or "none"
        raise InputError(f"Choose one of its {what} with {self.spell('sheet')}: it has {listed}.")

    def spell(self, name: str, *values: str | float) -> str:
        """Return a setting, with each of these values in turn, as this user would type it."""
        flag = f"--{name.replace('_', '-')}"

        def one(value: str | float) -> str:
            if not self.as_flags:
                return f"{name}={value!r}"
            if isinstance(value, bool):
                return flag if value else f"--no-{name}"
            is_plain = not isinstance(value, str) or _SHELL_WORD.fullmatch(value)
            return f"{flag} {value if is_plain else repr(value)}"

        return " or ".join(map(one, values)) or (flag if self.as_flags else f"{name}=")


def split_commas(texts: Sequence[str]) -> list[str]:
    """Return the parts of a setting that may be repeated, or listed with commas."""
    return [part.strip() for text in texts for part in text.split(",")]
