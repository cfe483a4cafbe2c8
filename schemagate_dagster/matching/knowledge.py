"""What people have already decided about a schema. It is evidence for a model's proposals, never a fact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from schemagate_dagster.domain.profile import ColumnProfile


@dataclass(frozen=True)
class Precedent:
    """One column of another feed's approved spec."""

    header: str
    target: str | None
    """None if people left it unmapped."""
    corrected: bool = False
    """A person chose this outcome over the proposed one."""
    turned_down: str | None = None
    """The target that was proposed and not taken."""


@dataclass(frozen=True)
class Knowledge:
    precedents: Sequence[Precedent] = ()
    published: Mapping[str, Sequence[ColumnProfile]] = field(default_factory=dict)
    """By field, the columns that are already approved for it."""
