"""What a user can say about a file. The command line's help reads this, so it stays light."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from validtree.runtime.errors import InputError, check_choice

KINDS = ("points", "distances", "similarities")
LAYOUTS = ("matrix", "pairs")
MISSING = ("error", "pairwise", "drop", "mean")
_FOR_POINTS = ("metric", "p", "annotate", "transpose", "standardize", "missing")


@dataclass(frozen=True)
class Settings:
    """The arguments of `read`. What is left unset is worked out from the file."""

    kind: str | None = None
    metric: str | Callable[..., float] | None = None
    p: float | None = None
    label: str | None = None
    features: Sequence[str] = ()
    annotate: Sequence[str] = ()
    transpose: bool = False
    standardize: bool = False
    missing: str | None = None
    symmetrize: str | None = None
    layout: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    as_flags: bool = False
    """Whether messages name a setting as the command line does."""

    def __post_init__(self) -> None:
        choices = {"kind": KINDS, "missing": MISSING, "layout": LAYOUTS, "decimal": (".", ",")}
        for name, allowed in choices.items():
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, allowed)
        if self.delimiter in (r"\t", "tab"):  # a tab is hard to type in a shell
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"The delimiter must be one character; got {self.delimiter!r}.")
        if self.wants_matrix:
            self.refuse(_FOR_POINTS, f"{self.kind}, only to points")

    @property
    def wants_matrix(self) -> bool:
        """Whether the numbers are said to be distances or similarities."""
        return self.kind in KINDS[1:]

    def refuse(self, names: Sequence[str], what: str) -> None:
        """Refuse any of these settings, which would have no effect on `what`."""
        for name in names:
            if getattr(self, name) not in (None, False, ()):
                raise InputError(f"{self.spell(name)} does not apply to {what}.")

    def ask_kind(self, cause: str, points_too: bool = True) -> InputError:
        """The error for a file that could hold distances or similarities."""
        kinds = self.spell("kind", *KINDS[1:])
        rest = f" If each row is an item's features after all, use {self.spell('kind', 'points')}."
        return InputError(f"{cause}. Say which it holds: {kinds}.{rest * points_too}")

    def choose_sheet(self, names: Sequence[str], what: str) -> str:
        """The one part of a file to read, among its `what`."""
        if self.sheet in names or (self.sheet is None and len(names) == 1):
            return self.sheet or names[0]
        listed = ", ".join(map(repr, names)) or "none"
        raise InputError(f"Choose one of its {what} with {self.spell('sheet')}: it has {listed}.")

    def spell(self, name: str, *values: str | bool) -> str:
        """A setting, with each of these values in turn, as this user would type it."""

        def one(value: str | bool) -> str:
            if not self.as_flags:
                return f"{name}={value!r}"
            if isinstance(value, bool):
                return f"--{name}" if value else f"--no-{name}"
            return f"--{name} {value if value.isalnum() else repr(value)}"

        return " or ".join(map(one, values)) or (f"--{name}" if self.as_flags else f"{name}=")
