"""What a user can say about a file. The command line's help reads this, so it stays light."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from validtree.runtime.errors import check_choice

KINDS = ("points", "distances", "similarities")
LAYOUTS = ("matrix", "pairs")
MISSING = ("error", "pairwise", "drop", "mean")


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
    decimal: str | None = None
    sheet: str | None = None
    as_flags: bool = False
    """Whether messages name a setting as the command line does."""

    def __post_init__(self) -> None:
        choices = {"kind": KINDS, "missing": MISSING, "layout": LAYOUTS, "decimal": (".", ",")}
        for name, allowed in choices.items():
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, allowed)

    def spell(self, name: str, *values: str | bool) -> str:
        """A setting, with each of these values in turn, as this user would type it."""

        def one(value: str | bool) -> str:
            if not self.as_flags:
                return f"{name}={value!r}"
            if isinstance(value, bool):
                return f"--{name}" if value else f"--no-{name}"
            return f"--{name} {value if value.isalnum() else repr(value)}"

        return " or ".join(map(one, values)) or (f"--{name}" if self.as_flags else f"{name}=")
