"""Compiles a rule's SQL. A sender's cell is text until its place in the expression needs a number or a date.

The result is written afresh from the parsed tree, and raises for a cell that does not parse: see `attempt`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, cast

from sqlglot import exp

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.profile import DATE_ORDERS, DECIMAL_MARKS, ReadAs
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.engine import literal
from schemagate_dagster.values.parsing import cells, dates, numbers
from schemagate_dagster.values.parsing.cells import Cell
from schemagate_dagster.values.parsing.numbers import EXACT
from schemagate_dagster.values.parsing.sql import coalesce, first, let, struct
from schemagate_dagster.values.parsing.words import boolean_sql, missing_sql
from schemagate_dagster.values.source import Source
from schemagate_dagster.values.syntax import CHOOSERS, COMPARISONS, FUNCTIONS, READERS, Node, call, columns

Type = Literal["text", "number", "date", "boolean"]
_SQL_TYPES = {"text": "VARCHAR", "number": EXACT, "date": "DATE", "boolean": "BOOLEAN"}
_ARITHMETIC = (exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
_CONDITIONS = (*COMPARISONS, exp.Boolean, exp.And, exp.Or, exp.Not, exp.Is, exp.In, exp.Between, exp.Like, exp.ILike)
_LARGEST_WHOLE = 10_000
"""For a length, a position or a year. Without a limit, `lpad` could fill the memory."""


def type_of(node: Node) -> Type:
    """What the node gives by itself."""
    name = call(node)
    if isinstance(node, _ARITHMETIC) or (isinstance(node, exp.Literal) and not node.is_string):
        return "number"
    if isinstance(node, _CONDITIONS):
        return "boolean"
    if name in READERS:
        return cast(Type, name)
    if name in FUNCTIONS:
        return cast(Type, FUNCTIONS[name].split()[-1])
    if isinstance(node, exp.Cast):
        return _cast_type(node.to)
    return _common(_outcomes(node))


def _cast_type(target: exp.DataType) -> Type:
    if target.is_type(*exp.DataType.NUMERIC_TYPES):
        return "number"
    if target.is_type("date"):
        return "date"
    if target.is_type("boolean"):
        return "boolean"
    if target.is_type(*exp.DataType.TEXT_TYPES):
        return "text"
    raise Invalid(f"Cannot cast to {target.sql()}. Use number(), date() or text.")


def wanted(field: Field, node: Node) -> Type:
    """The type in which an expression for this field is worked out. A timestamp is put together as text."""
    types: dict[str, Type] = {"integer": "number", "number": "number", "date": "date", "boolean": "boolean"}
    if field.type == "datetime" and type_of(node) in ("number", "boolean"):
        return "date"
    return types.get(field.type, "text")


def _outcomes(node: Node) -> list[Node]:
    """The parts of which the node gives one."""
    if isinstance(node, exp.Paren):
        return [node.this]
    if call(node) in CHOOSERS:
        return list(node.expressions)
    results = [branch.args["true"] for branch in _branches(node)]
    return [part for part in (*results, _otherwise(node)) if part]


def _branches(node: Node) -> list[Node]:
    if isinstance(node, exp.Case):
        return list(node.args["ifs"])
    return [node] if isinstance(node, exp.If) else []


def _otherwise(node: Node) -> Node | None:
    """The ELSE of a CASE, or the third argument of an IF."""
    return node.args.get("default") or node.args.get("false")


def _respells(node: Node, want: Type) -> bool:
    """Whether the text that the node gives may be in another notation than its columns."""
    if call(node) in ("replace", "regexp_replace"):
        return True
    return want == "number" and _is_concatenation(node)


def _is_concatenation(node: Node) -> bool:
    return isinstance(node, exp.DPipe) or call(node) == "concat"


def _common(nodes: Iterable[Node]) -> Type:
    return next((kind for kind in map(type_of, nodes) if kind != "text"), "text")


@dataclass(frozen=True)
class Compiler:
    source: Source
    field: Field
    """Whose unit applies to the cells."""
    any_unit: bool = False

    def attempt(self, node: Node, want: Type) -> str:
        """A struct with the node's `value`, or null if a cell does not parse or the arithmetic fails."""
        kinds = [kind for name in columns(node) if (kind := self.source.cell(name).kind)]
        value = self.sql(node, want)
        if isinstance(node, exp.Add | exp.Sub):  # Else "Credit" - "Debit" would null every row.
            texts = [self.source.cell(name).text for name in columns(node)]
            any_filled = " OR ".join(f"NOT {missing_sql(text)}" for text in texts) or "false"
            value = _or_raise(value, f"NOT ({any_filled})", want)
        attempted = f"TRY({struct(value=value)})"
        return first([(f"{kind} = 'e'", "NULL") for kind in kinds], attempted)

    def sql(self, node: Node, want: Type) -> str:
        if isinstance(node, exp.Null):
            return f"NULL::{_SQL_TYPES[want]}"
        if _outcomes(node):
            return self._choice(node, want)
        have = type_of(node)
        if have == want:
            return self._own(node)
        if have == "text":
            return self._read(node, want)
        if want == "text":
            return as_text(self._own(node), have)
        raise Invalid(f"'{node.sql('duckdb')}' gives a {have} where a {want} is needed.")

    def cell(self, node: Node, want: Type) -> Cell:
        """A text node, with the notation of the columns that it comes from, unless it respells them."""
        choices = {"number": DECIMAL_MARKS, "date": DATE_ORDERS}.get(want)
        found = [self.source.cell(name, choices) for name in columns(node)]
        text = Cell(self.sql(node, "text"), from_1904=any(cell.from_1904 for cell in found))
        if any(_respells(part, want) for part in node.walk()):
            return text
        notations = {cell.read_as for cell in found} - {None}
        kind = found[0].kind if len(found) == 1 else None
        read_as = notations.pop() if len(notations) == 1 else None
        return replace(text, kind=kind, read_as=read_as)

    def _read(self, node: Node, want: Type, read_as: ReadAs | None = None) -> str:
        found = self.cell(node, want)
        cell = Cell("cell", found.kind, read_as or found.read_as)
        if isinstance(node, exp.Literal) and want == "number":
            cell = Cell("cell", read_as="decimal-point")
        if want == "number":
            exact = first([(numbers.fits_exact_sql("plain"), f"TRY_CAST(plain AS {EXACT})")])
            value = let("plain", cells.plain_sql(cell, self.field, self.any_unit), exact)
        elif want == "date":
            moment = dates.moment_sql("cell", cell.read_as, found.from_1904)
            value = f"CAST(({moment}).local AS DATE)"
        else:
            value = boolean_sql("cell")
        return let("cell", f"trim({found.text})", _or_raise(value, cells.empty_sql("cell", want), want))

    def _choice(self, node: Node, want: Type) -> str:
        if isinstance(node, exp.Paren):
            return f"({self.sql(node.this, want)})"
        name = call(node)
        if name == "nullif":
            value, unwanted = _arguments(node, 2, 2)
            return first([(self._compare(value, "=", unwanted), "NULL")], self.sql(value, want))
        if name in ("greatest", "least") and want == "text" and (have := type_of(node)) != want:
            return as_text(self._choice(node, have), have)
        if name:
            function = "coalesce" if name == "ifnull" else name
            arguments = ", ".join(self.sql(argument, want) for argument in node.expressions)
            return f"{function}({arguments})"
        subject = node.this if isinstance(node, exp.Case) else None
        cases = []
        for branch in _branches(node):
            condition = self._compare(subject, "=", branch.this) if subject else self.sql(branch.this, "boolean")
            cases.append((condition, self.sql(branch.args["true"], want)))
        return first(cases, self.sql(_otherwise(node) or exp.Null(), want))

    def _own(self, node: Node) -> str:
        """The node in its own type."""
        if isinstance(node, exp.Column):
            return self.source.cell(node.name).text
        if isinstance(node, exp.Literal):
            return literal(node.name) if node.is_string else f"CAST({literal(node.name)} AS {EXACT})"
        if _is_concatenation(node):
            parts = node.expressions or [node.this, node.expression]
            texts = ", ".join(self.sql(part, "text") for part in parts)
            return f"nullif(concat({texts}), '')"
        if isinstance(node, exp.Cast):
            return self.sql(node.this, type_of(node))
        if isinstance(node, _ARITHMETIC):
            return self._arithmetic(node)
        return self._condition(node) if isinstance(node, _CONDITIONS) else self._call(node)

    def _arithmetic(self, node: Node) -> str:
        if isinstance(node, exp.Neg):
            operand = self.sql(node.this, "number")
            return f"(- {operand})"
        # A product of two cells may be a conversion, so its factors need not be in the field's unit.
        converts = isinstance(node, exp.Mul | exp.Div) and bool(columns(node.this) and columns(node.expression))
        inner = replace(self, any_unit=self.any_unit or converts)
        left, right = inner.sql(node.this, "number"), inner.sql(node.expression, "number")
        if isinstance(node, exp.Mul):
            return numbers.product_sql(left, right)
        if isinstance(node, exp.Div):
            return numbers.quotient_sql(left, right)
        if isinstance(node, exp.Mod):
            unless_zero = _or_raise("nullif(n, 0)", "n IS NULL", "number")
            divisor = let("n", right, unless_zero)
            return f"({left} % {divisor})"
        operator = "+" if isinstance(node, exp.Add) else "-"
        return f"({left} {operator} {right})"

    def _compare(self, left: Node, operator: str, right: Node) -> str:
        kind, inner = _common([left, right]), replace(self, any_unit=True)
        if kind == "text" and operator not in ("=", "<>"):
            raise Invalid(
                f"'{left.sql('duckdb')} {operator} {right.sql('duckdb')}' would compare text by the alphabet. "
                "Put number() or date() around one side."
            )
        sides = [inner.sql(side, kind) for side in (left, right)]
        if kind == "text":  # An empty cell is the empty text, so that "Status" <> 'void' keeps its row.
            sides = [f"coalesce({side}, '')" for side in sides]
        return f"({sides[0]} {operator} {sides[1]})"

    def _condition(self, node: Node) -> str:
        if operator := COMPARISONS.get(type(node)):
            return self._compare(node.this, operator, node.expression)
        if isinstance(node, exp.Boolean):
            return "true" if node.this else "false"
        if isinstance(node, exp.Not):
            operand = self.sql(node.this, "boolean")
            return f"(NOT {operand})"
        if isinstance(node, exp.And | exp.Or):
            return self._short_circuit(node)
        predicate = self._predicate(node)
        return f"(NOT ({predicate}))" if node.args.get("negate") else f"({predicate})"

    def _short_circuit(self, node: Node) -> str:
        """Left to right, so that one condition can guard the next. DuckDB would reorder them."""
        decisive, operator = ("false", "AND") if isinstance(node, exp.And) else ("true", "OR")
        right = self.sql(node.expression, "boolean")
        result = first([(f"lhs IS {decisive}", decisive)], f"lhs {operator} {right}")
        return let("lhs", self.sql(node.this, "boolean"), result)

    def _predicate(self, node: Node) -> str:
        """IS, IN, BETWEEN or LIKE."""
        if isinstance(node, exp.Is):
            if isinstance(node.expression, exp.Null):
                return f"{self.sql(node.this, type_of(node.this))} IS NULL"
            subject = self.sql(node.this, "boolean")
            return f"{subject} IS {self._condition(node.expression)}"
        if isinstance(node, exp.In):
            return " OR ".join(self._compare(node.this, "=", option) for option in node.expressions)
        if isinstance(node, exp.Between):
            from_low = self._compare(node.this, ">=", node.args["low"])
            to_high = self._compare(node.this, "<=", node.args["high"])
            return f"{from_low} AND {to_high}"
        text, pattern = self.sql(node.this, "text"), self.sql(node.expression, "text")
        operator = "ILIKE" if isinstance(node, exp.ILike) else "LIKE"
        return f"coalesce({text}, '') {operator} {pattern}"

    def _call(self, node: Node) -> str:
        name = call(node) or ""
        if name in READERS:
            return self._reader_call(name, node)
        if name not in FUNCTIONS:
            raise Invalid(f"'{node.sql('duckdb')}' is not complete.")
        *takes, _, gives = FUNCTIONS[name].split()
        required = [kind for kind in takes if not kind.endswith("?")]
        given = _arguments(node, len(required), len(takes))
        arguments = [
            self._whole(argument) if kind.startswith("whole") else self.sql(argument, cast(Type, kind.strip("?")))
            for argument, kind in zip(given, takes, strict=False)
        ]
        if name == "make_date":
            return dates.from_parts_sql(arguments[0], self._month(given[1]), arguments[2])
        if gives == "boolean":
            arguments[0] = f"coalesce({arguments[0]}, '')"
        result = f"{name}({', '.join(arguments)})"
        return f"nullif({result}, '')" if gives == "text" else f"CAST({result} AS {_SQL_TYPES[gives]})"

    def _reader_call(self, name: str, node: Node) -> str:
        """`number(text)` or `date(text)`, which may state the text's notation."""
        value, *stated = _arguments(node, 1, 2)
        if not stated:
            return self.sql(value, type_of(node))
        choices = DECIMAL_MARKS if name == "number" else DATE_ORDERS
        if stated[0].name not in choices:
            raise Invalid(f"The second argument of {name}() is '{choices[0]}' or '{choices[1]}'.")
        return self._read(value, type_of(node), stated[0].name)

    def _whole(self, node: Node) -> str:
        if node.is_int and abs(int(node.to_py())) <= _LARGEST_WHOLE:  # DuckDB needs a constant in some places.
            return str(node.to_py())
        if node.is_number:
            raise Invalid(f"{node.sql()} stands where a whole number of at most {_LARGEST_WHOLE:,} is needed.")
        if_whole = f"CASE WHEN n = trunc(n) AND abs(n) <= {_LARGEST_WHOLE} THEN n END"
        checked = let("n", self.sql(node, "number"), _or_raise(if_whole, "n IS NULL", "number"))
        return f"CAST({checked} AS INTEGER)"

    def _month(self, node: Node) -> str:
        if type_of(node) != "text":
            return self._whole(node)
        text = self.sql(node, "text")
        name = f"strip_accents(lower(rtrim({text}, '.')))"
        return coalesce([dates.month_sql(name), self._whole(node)])


def as_text(value: str, have: Type) -> str:
    return numbers.decimal_text(value) if have == "number" else f"CAST({value} AS VARCHAR)"


def _or_raise(value: str, may_be_null: str, kind: Type) -> str:
    # error() is not allowed inside TRY, but a cast that fails is.
    null_or_uncastable = first([(may_be_null, "NULL")], "'?'")
    return f"coalesce({value}, CAST({null_or_uncastable} AS {_SQL_TYPES[kind]}))"


def _arguments(node: Node, least: int, most: int) -> list[Node]:
    if not least <= len(node.expressions) <= most:
        count = str(least) if least == most else f"{least} or {most}"
        raise Invalid(f"{call(node)}() takes {count} arguments, not {len(node.expressions)}.")
    return list(node.expressions)
