"""Which of a feed's cells are kept out of sight, and the shapes that are shown in their place."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from schemagate_dagster.domain.findings import Example, Finding
from schemagate_dagster.domain.layout import Layout, header_key
from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import Proposal, Spec

# A word loses its length and case too, or `Yes` could be told from `No`. Python and DuckDB read these patterns alike.
_WORD, _ANY_WORD = r"[^ -@\[-`{-~]+", "xxx"
_DIGIT, _ANY_DIGIT = "[0-9]", "#"
# A single `#` among other text is ordinary, as in `Flat #3`.
_PART_OF_SHAPE = re.compile(r"(?<![A-Za-z])xxx(?![A-Za-z])|##|^\W*#\W*$")
_OPENING_QUOTE = re.compile(r"""(?<![^\s(\[])['"]""")
_COUNTED = (
    r"(?:\b(?:[Rr]ows?|[Ll]ine|spec|[Dd]eliver(?:y|ies)) [\d,]+|[\d,]+(?:%| (?:row|value|cell|record|more|time)))"
)
_FIGURE = re.compile(rf"({_COUNTED})|(?<![^\W\d])\d+")


def shape(text: str) -> str:
    """`xxx xxx` for a name, and `####-##-##` for a date."""
    return re.sub(_DIGIT, _ANY_DIGIT, re.sub(_WORD, _ANY_WORD, text))


def has_shape(text: str) -> bool:
    """Whether it seems to be made from a masked cell, by moving or editing what was shown."""
    return bool(_PART_OF_SHAPE.search(text))


def shape_sql(text: str) -> str:
    """The same, for SQL that gives text."""
    words = f"regexp_replace({text}, '{_WORD}', '{_ANY_WORD}', 'g')"
    return f"regexp_replace({words}, '{_DIGIT}', '{_ANY_DIGIT}', 'g')"


@dataclass(frozen=True)
class Mask:
    """The default hides nothing. Columns are known by `header_key`."""

    hidden: frozenset[str] = frozenset()
    shown: frozenset[str] | None = None
    """If it is set, any other column is hidden too."""
    fields: frozenset[str] | None = frozenset()
    """The hidden fields and extensions. None for all."""
    names: frozenset[str] = frozenset()
    """Headers, fields and sheets, which a sentence may quote."""

    @classmethod
    def of(cls, schema: Schema, specs: Sequence[Spec], approved: Sequence[Schema] = ()) -> Self:
        """From today's schema, a feed's specs, and the contracts of the approved ones, the newest last.

        So a mark in the YAML holds at once, and lifting it takes an approval.
        """
        fields: set[str] = set()
        for contract in approved:
            fields = (fields - set(contract.by_name)) | set(contract.sensitive_fields)
        fields |= set(schema.sensitive_fields)
        is_all = any(each.sensitive for each in (schema, *approved[-1:]))
        is_guarded = is_all or bool(fields)
        hidden: set[str] = set()
        shown: set[str] = set()
        dropped: set[str] = set()
        for spec in specs:
            # While a sensitive field has no sure column, any column without a field may be the one.
            is_placed = fields & set(spec.contract.by_name) <= {f for f, p in spec.mapped.items() if _is_sure(p)}
            for proposal in spec.proposals:
                key = header_key(proposal.source)
                if proposal.target in fields:
                    hidden.add(key)
                elif _is_sure(proposal) and (proposal.target or (is_placed and not is_all)):
                    shown.add(key)
                if proposal.target or proposal.extension:
                    dropped -= {key} if proposal.decided_by else set()
                elif proposal.decided_by:
                    dropped.add(key)
        names = {name for spec in specs for p in spec.proposals for name in (p.source, p.header)} | set(schema.by_name)
        shown_only = frozenset(shown) if is_guarded else None
        mask = cls(frozenset(hidden | dropped), shown_only, names=frozenset(names))
        extensions = {p.extension for spec in specs for p in spec.proposals if mask.hides_column(p.source)}
        return replace(mask, fields=frozenset(fields).union(filter(None, extensions)))

    def closed(self) -> Self:
        """It hides every cell."""
        return replace(self, shown=frozenset(), fields=None)

    def __bool__(self) -> bool:
        return bool(self.hidden) or self.shown is not None

    def knowing(self, layout: Layout | None) -> Self:
        """With the file's headers and sheets among the names."""
        names = (*layout.sheets, *(name for c in layout.columns for name in (c.name, c.header))) if layout else ()
        return replace(self, names=self.names.union(names))

    def hides_column(self, name: str) -> bool:
        key = header_key(name)
        return key in self.hidden or (self.shown is not None and key not in self.shown)

    def hides_field(self, name: str) -> bool:
        return self.fields is None or name in self.fields

    def hides_published(self, name: str, contract: Schema) -> bool:
        """Of a typed file's column, which may hold pseudonyms already."""
        field = contract.by_name.get(name)
        return self.hides_field(name) and not (field and field.publish == "pseudonym")

    def hides(self, column: str | None, field: str | None = None) -> bool:
        """`column` may list several, as a rejected row's does. With neither, it is about whole rows."""
        if not (column or field):
            return bool(self)
        # A finding may name several columns at once.
        columns = [column] if column in self.names else (column or "").split(", ")
        return bool(field and self.hides_field(field)) or any(map(self.hides_column, filter(None, columns)))

    def cell(self, text: str | None, column: str | None, field: str | None = None) -> str | None:
        return shape(text) if text and self.hides(column, field) else text

    def sentence(self, text: str, figures: bool = False) -> str:
        """Shapes what it quotes, apart from names. With `figures`, also numbers that count nothing."""
        if not self:
            return text
        parts, at = [], 0
        while quote := _OPENING_QUOTE.search(text, at):
            start = quote.start()
            parts.append(_without_figures(text[at:start]) if figures else text[at:start])
            ends = [found.end() for found in re.finditer(r"""['"](?!\w)""", text) if found.start() > start]
            named = next((end for end in ends if text[start + 1 : end - 1] in self.names), None)
            # A cell may hold quotes of its own, so it is taken to run to the last.
            at = named or max(ends, default=len(text))
            parts.append(text[start:at] if named else shape(text[start:at]))
        return "".join([*parts, _without_figures(text[at:]) if figures else text[at:]])

    def finding(self, finding: Finding) -> Finding:
        if not self or not (self.hides(finding.column, finding.field) or self._names_hidden(finding.summary)):
            return finding
        mask = replace(self, names=self.names | {finding.column or ""})
        figures = bool(finding.column or finding.field)
        summary = mask.sentence(finding.summary, figures and finding.kind != "rows-rejected")
        return finding.but(
            # A library's error may quote a cell in any way.
            summary=summary.partition(":")[0] + "." if finding.kind == "step-failed" else summary,
            expected=mask.sentence(finding.expected, figures),
            seen=mask.sentence(finding.seen, figures),
            cause=mask.sentence(finding.cause),
            examples=_shaped(finding.examples),
        )

    def findings(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(map(self.finding, findings))

    def question(self, question: Question) -> Question:
        """To show, never to apply: its row rules have lost their words."""
        meaning = question.chosen.meaning
        if not self or (meaning and meaning.fields and not self._hides_meaning(meaning.fields, meaning.beside)):
            return question
        choices = (
            choice.but(
                means=self.sentence(choice.means),
                publishes="" if meaning or choice.code_page else self.sentence(choice.publishes, figures=True),
                row_rule=choice.row_rule and self.row_rule(choice.row_rule),
            )
            for choice in question.choices
        )
        text = self.sentence(question.text)
        return question.but(text=text, examples=_shaped(question.examples), choices=tuple(choices))

    def row_rule(self, rule: RowRule) -> RowRule:
        """To show, never to apply."""
        return rule.but(label=shape(rule.label)) if self else rule

    def column(self, column: ColumnProfile) -> ColumnProfile:
        if not self.hides_column(column.name):
            return column
        return column.but(
            samples=tuple(dict.fromkeys(map(shape, column.samples))),
            top={},
            patterns={},
            min=None,
            median=None,
            max=None,
            quantiles=(),
            shapes=column.shapes and column.shapes.but(extent=None),
        )

    def profile(self, profile: Profile) -> Profile:
        """To show, never to type or match by."""
        if not self:
            return profile
        mask, layout = self.knowing(profile.layout), profile.layout
        uses = (use.but(rule=mask.row_rule(use.rule), examples=_shaped(use.examples)) for use in layout.rules_used)
        layout = layout.but(
            notes=tuple(map(mask.sentence, layout.notes)),
            findings=mask.findings(layout.findings),
            questions=tuple(map(mask.question, layout.questions)),
            rules_used=tuple(uses),
            footnotes=tuple(map(shape, layout.footnotes)),
            unknown_text=shape(layout.unknown_text),
        )
        columns = tuple(map(mask.column, profile.columns))
        return Profile(layout=layout, columns=columns, sampled=profile.sampled, plain_text=profile.plain_text)

    def _hides_meaning(self, fields: Sequence[str], beside: str | None) -> bool:
        return any(map(self.hides_field, fields)) or bool(beside and self.hides_column(beside))

    def _names_hidden(self, summary: str) -> bool:
        """Such as the other column of a swap, whose values it quotes."""
        columns = (name for name in self.names if f"'{name}'" in summary)
        fields = (name for name in self.fields or () if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", summary))
        return any(fields) or any(map(self.hides_column, columns))


def _is_sure(proposal: Proposal) -> bool:
    return bool(proposal.decided_by or not proposal.doubts)


def _without_figures(text: str) -> str:
    return _FIGURE.sub(lambda found: found[1] or shape(found[0]), text)


def _shaped(examples: Iterable[Example]) -> tuple[Example, ...]:
    return tuple(example.but(value=example.value and shape(example.value)) for example in examples)
