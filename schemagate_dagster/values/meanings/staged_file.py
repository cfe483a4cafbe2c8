"""A staged file under a spec, as the questions about values see it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from schemagate_dagster.domain.findings import Example
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Field, FieldType
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.engine import Engine, parquet
from schemagate_dagster.values.parsing.sql import kind_sql, one_of, shortened, side_by_side, trimmed
from schemagate_dagster.values.source import Source

_EXAMPLES = 3
"""Rows under a question: enough to show what it is about."""
_MOST_TEXTS = 1_000
"""A column with more distinct values than this is not one of units, zones or markers."""


@dataclass(frozen=True)
class StagedFile:
    """A question starts from the profile. Only a column that gives cause is then read."""

    db: Engine
    staged: Path
    source: Source
    rejects_rows: bool
    """Typing has rejected rows, which the profile's sample may have missed."""

    @property
    def spec(self) -> Spec:
        return self.source.spec

    @property
    def data_rows(self) -> str:
        return f"(FROM {parquet(self.staged)} WHERE _skip IS NULL AND _fault IS NULL)"

    @cached_property
    def _mapped(self) -> list[tuple[Field, ColumnProfile]]:
        fields, computed = self.spec.contract.by_name, self.spec.computed
        return [
            (fields[name], column)
            for name, proposal in self.spec.mapped.items()
            if name in fields and name not in computed and (column := self.source.profile.column(proposal.source))
        ]

    def mapped(self, *types: FieldType) -> list[tuple[Field, ColumnProfile]]:
        """The fields of these types that come straight from a column."""
        return [(field, column) for field, column in self._mapped if field.type in types]

    def text(self, column: ColumnProfile) -> str:
        """SQL for the column's trimmed text."""
        return trimmed(f"c{self.source.position(column.name)}")

    def kind(self, column: ColumnProfile) -> str:
        """SQL for the column's `CellKind`."""
        return kind_sql(self.source.position(column.name))

    def among(self, column: ColumnProfile, texts: Iterable[str]) -> str:
        """SQL for whether the column holds one of the texts."""
        return one_of(f"coalesce({self.text(column)}, '')", texts)

    def distinct(self, column: ColumnProfile) -> list[str]:
        """For a column of few values, which Parquet holds as a dictionary."""
        cells = f"SELECT DISTINCT c{self.source.position(column.name)} FROM {self.data_rows} LIMIT {_MOST_TEXTS}"
        return [text or "" for (text,) in self.db.execute(f"SELECT {self.text(column)} FROM ({cells})").fetchall()]

    def counts(self, column: ColumnProfile, where: str) -> dict[str, int]:
        """The column's texts in the rows that meet a condition, commonest first."""
        query = f"""
            SELECT coalesce({self.text(column)}, '') AS text, count(*) AS n FROM {self.data_rows} WHERE {where}
            GROUP BY ALL ORDER BY n DESC, text LIMIT {_MOST_TEXTS}"""
        return dict(self.db.execute(query).fetchall())

    def examples(self, columns: Sequence[ColumnProfile], where: str) -> tuple[Example, ...]:
        cells = shortened(side_by_side([self.text(column) for column in columns]))
        query = f"SELECT _row_number, _sheet, {cells} FROM {self.data_rows} WHERE {where} LIMIT {_EXAMPLES}"
        found = self.db.execute(query).fetchall()
        return tuple(Example(row=row, sheet=sheet, value=value) for row, sheet, value in found)


def profiled_values(column: ColumnProfile) -> list[str]:
    """The values that the profile holds, commonest first."""
    return list(dict.fromkeys([*column.top, *column.samples]))
