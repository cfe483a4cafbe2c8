"""Checking a field against its master, looking it up there, and naming the nearest values to one that it lacks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.references import UNKNOWN_REFERENCE
from schemagate_dagster.domain.rules import Lookup
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.wording import one_line
from schemagate_dagster.engine import Engine, identifier, literal, parquet
from schemagate_dagster.values.parsing.sql import shortened, struct

_EXPLAINED = 5
"""A finding shows so many unknown values, with their nearest ones. Each costs a pass over the master."""
_OFFERED = 3
"""Near values for each unknown one. More would bury the likeliest."""
_QUOTED_LENGTH = 60
"""Several values are quoted in one sentence."""
_NEAR = 0.75
"""Unrelated words reach a Jaro-Winkler similarity of about 0.5, and one slip in four letters leaves over 0.8."""


@dataclass(frozen=True)
class Master:
    """What a master's table holds. By default, nothing."""

    rows: str = "SELECT 1 WHERE false"
    columns: Collection[str] = ()
    hidden: Collection[str] = ()
    """The fields whose values no finding may show."""

    def text(self, name: str) -> str:
        """As text, a field still compares after one side is widened from integer to string."""
        column = identifier(name) if name in self.columns else "NULL"
        return f"{column}::VARCHAR"


Masters = Mapping[str, Master]
"""By the schema's name."""


@dataclass(frozen=True)
class Reference:
    """One field's reference, under a spec."""

    field: Field
    schema: str
    key: str
    master: Master
    lookup: Lookup | None

    @property
    def absent(self) -> str:
        return f"is not in {self.schema}.{self.key}"

    @property
    def unmatched(self) -> str:
        return f"matches no {self._by} in {self.schema}"

    @property
    def ambiguous(self) -> str:
        return f"matches the {self._by} of more than one {self.key} in {self.schema}"

    @property
    def _by(self) -> str:
        return self.lookup.by if self.lookup else self.key

    def _entries(self, by: str) -> str:
        """The master's rows as `_text`, which is their field `by`, and `_key`."""
        text, key = self.master.text(by), self.master.text(self.key)
        pairs = f"SELECT {text} AS _text, {key} AS _key FROM ({self.master.rows})"
        return f"(FROM ({pairs}) WHERE _text IS NOT NULL AND _key IS NOT NULL)"

    def unknown_rows(self, rows: str) -> str:
        """The typed rows whose value the master lacks, as `own`."""
        value = f"own.{identifier(self.field.name)}"
        known = f"{self._entries(self.key)} AS master ON {value}::VARCHAR = master._key"
        return f"{rows} AS own ANTI JOIN {known} WHERE {value} IS NOT NULL"

    def matches(self, text: str) -> str:
        """SQL for the `key` that the text stands for and whether there are `several`, or null if there is none."""
        found = struct(key="min(_key)", several="min(_key) <> max(_key)")
        index = f"SELECT _spelling, {found} AS _found FROM ({self._spellings()}) GROUP BY _spelling"
        return f"(SELECT _found FROM ({index}) WHERE _spelling = {_normalised(text)})"

    def _spellings(self) -> str:
        """Each `_spelling` with its `_key`. One that a reviewer has confirmed hides the master's own."""
        spelling = _normalised("_text")
        from_master = f"SELECT {spelling} AS _spelling, _key, false AS _confirmed FROM {self._entries(self._by)}"
        if not self.lookup or not self.lookup.spellings:
            return from_master
        pairs = ", ".join(f"({literal(text)}, {literal(key.strip())})" for text, key in self.lookup.spellings.items())
        confirmed = f"SELECT {spelling}, _key, true FROM (VALUES {pairs}) AS given(_text, _key)"
        any_confirmed = "bool_or(_confirmed) OVER (PARTITION BY _spelling)"
        return f"FROM ({from_master} UNION ALL {confirmed}) QUALIFY _confirmed = {any_confirmed}"

    def explain(self, db: Engine, finding: Finding, reason: str, left_out: Path) -> Finding:
        """A finding of rejected rows, with what to do about them if the master is their cause."""
        if reason not in (self.absent, self.unmatched, self.ambiguous):
            return finding
        examples = self._first_of_each_value(db, reason, left_out)
        unknown = [example.value for example in examples if example.value is not None]
        finding = finding.but(kind=UNKNOWN_REFERENCE, examples=examples, seen=", ".join(map(repr, unknown)))
        again = f"The file is judged again when {self.schema} changes."
        if not self.master.columns:
            # No tolerance is meant for a file that has merely come before its master.
            return finding.but(severity=Severity.VALUES, cause=f"Nothing is published in {self.schema} yet. {again}")

        # The sender's report shows only the first sentence, and so none of the master's values.
        cause = ["The value is not exact enough." if reason == self.ambiguous else "The value is new, or is misspelt."]
        by = self.key if reason == self.absent else self._by
        is_senders_text = self.lookup is None or reason != self.absent
        if is_senders_text and not self._is_secret(by):
            cause += filter(None, (self._nearest(db, by, value) for value in unknown))
        if finding.severity.holds:
            cause.append(again)
        if self.lookup:
            cause.append("A reviewer can confirm a spelling in the lookup rule of a new spec.")
        return finding.but(cause=" ".join(cause))

    def _first_of_each_value(self, db: Engine, reason: str, left_out: Path) -> tuple[Example, ...]:
        shown = shortened("value")
        found = db.execute(f"""
            SELECT min_by(_row_number, file_row_number), arg_min_null(_sheet, file_row_number), {shown}
            FROM {parquet(left_out)} WHERE field = {literal(self.field.name)} AND reason = {literal(reason)}
            GROUP BY value ORDER BY min(file_row_number) LIMIT {_EXPLAINED}""").fetchall()
        return tuple(Example(row=row, sheet=sheet, value=value) for row, sheet, value in found)

    def _is_secret(self, by: str) -> bool:
        """A value that is near a sensitive one gives most of that away."""
        master_hides = by in self.master.hidden or self.key in self.master.hidden
        return self.field.sensitive or self.field.publish != "plain" or master_hides

    def _nearest(self, db: Engine, by: str, value: str) -> str | None:
        known, unknown = shortened("_text"), _normalised(literal(value))
        near = db.execute(f"""
            SELECT DISTINCT _text, _key, jaro_winkler_similarity(lower({known}), {unknown}) AS likeness
            FROM {self._entries(by)}
            WHERE likeness >= {_NEAR} ORDER BY likeness DESC, _text, _key LIMIT {_OFFERED}""").fetchall()
        if not near:
            return None
        if by == self.key:
            shown = [f"'{_brief(text)}'" for text, _, _ in near]
        else:
            shown = [f"'{_brief(text)}' ({_brief(key)})" for text, key, _ in near]
        return f"Nearest to '{_brief(value)}': {', '.join(shown)}."


def references(spec: Spec, masters: Masters) -> dict[str, Reference]:
    """By field. A master that is not given counts as empty, so that no value passes unchecked."""
    lookups = {rule.field: rule for rule in spec.rules if isinstance(rule, Lookup)}
    found = {}
    for field in spec.contract.fields:
        if field.reference:
            schema, key = field.reference
            found[field.name] = Reference(field, schema, key, masters.get(schema, Master()), lookups.get(field.name))
    return found


def _brief(text: str) -> str:
    return one_line(text, _QUOTED_LENGTH)


def _normalised(text: str) -> str:
    """Case and spacing make no other name."""
    return rf"lower(regexp_replace(trim({text}), '[\s\x{{a0}}]{{2,}}|[\t\r\n\x{{a0}}]', ' ', 'g'))"
