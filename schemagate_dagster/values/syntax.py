"""Parses the SQL of rules and checks, and refuses whatever is not on the allow-list."""

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parsers.duckdb import DuckDBParser

from schemagate_dagster.domain.errors import Invalid

Node = exp.Expr
COMPARISONS: dict[type[Node], str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
FUNCTIONS = {
    "upper": "text > text",
    "lower": "text > text",
    "trim": "text text? > text",
    "ltrim": "text text? > text",
    "rtrim": "text text? > text",
    "left": "text whole > text",
    "right": "text whole > text",
    "substr": "text whole whole? > text",
    "substring": "text whole whole? > text",
    "lpad": "text whole text > text",
    "replace": "text text text > text",
    "split_part": "text text whole > text",
    "regexp_extract": "text text whole? > text",
    "regexp_replace": "text text text text? > text",
    "regexp_matches": "text text > boolean",
    "starts_with": "text text > boolean",
    "ends_with": "text text > boolean",
    "contains": "text text > boolean",
    "length": "text > number",
    "abs": "number > number",
    "sign": "number > number",
    "floor": "number > number",
    "ceil": "number > number",
    "round": "number whole? > number",
    "make_date": "whole whole whole > date",
    "last_day": "date > date",
    "year": "date > number",
    "month": "date > number",
    "day": "date > number",
}
"""DuckDB's functions that a rule may call, with what they take and, after `>`, what they give. `?` is optional."""
CHOOSERS = ("coalesce", "ifnull", "nullif", "greatest", "least")
"""They give one of their arguments."""
READERS = ("number", "date")
"""They parse a sender's text."""
_NAMES = (*FUNCTIONS, *CHOOSERS, *READERS, "concat")
_NODES = (
    *COMPARISONS, exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.Neg, exp.Add, exp.Sub,
    exp.Mul, exp.Div, exp.Mod, exp.DPipe, exp.And, exp.Or, exp.Not, exp.Is, exp.In, exp.Between, exp.Like, exp.ILike,
    exp.Case, exp.If, exp.Cast, exp.DataType, exp.DataTypeParam, exp.Anonymous,
)  # fmt: skip
_LONGEST = 10_000
"""Characters. A reviewer has to read a rule before approving it."""
_DEEPEST = 40
"""Compiling nests a rule several times deeper, and Python and DuckDB both limit that."""


class _Parser(DuckDBParser):
    """Leaves calls as they are written, where sqlglot would translate them."""

    FUNCTIONS = {"IF": exp.If.from_arg_list}  # noqa: RUF012
    FUNCTION_PARSERS = {"CAST": DuckDBParser.FUNCTION_PARSERS["CAST"]}  # noqa: RUF012


def parse(sql: str) -> Node:
    """One expression over one row. Every function call in it is an `Anonymous`, with its arguments as written."""
    if len(sql) > _LONGEST:
        raise Invalid(f"The SQL is longer than {_LONGEST:,} characters. For a long list of values, use a value map.")
    dialect = DuckDB()
    try:
        trees = _Parser(dialect=dialect).parse(dialect.tokenize(sql), sql)
    except (SqlglotError, RecursionError) as error:
        near = f" near '{error.errors[0]['highlight']}'" if isinstance(error, ParseError) and error.errors else ""
        raise Invalid(
            f"Cannot parse the SQL{near}: {sql[:200]}. Put columns in double quotes and text in single quotes."
        ) from error
    if len(trees) != 1 or trees[0] is None:
        raise Invalid('Write exactly one SQL expression, such as: "Gross" - "VAT".')
    tree: Node = trees[0]
    for node in tree.walk():
        _allow(node)
    return tree


def _allow(node: Node) -> None:
    if node.depth > _DEEPEST:
        raise Invalid(f"The SQL is nested more than {_DEEPEST} deep. Simplify it.")
    if isinstance(node, exp.Anonymous) and node.name.lower() not in _NAMES:
        raise Invalid(f"The function {node.name}() is not allowed. These are: {', '.join(sorted(_NAMES))}.")
    in_no_list = isinstance(node, exp.In) and not node.expressions
    is_no_truth = isinstance(node, exp.Is) and not isinstance(node.expression, exp.Null | exp.Boolean)
    casts_with_default = isinstance(node, exp.Cast) and node.args.get("default")  # It would hide a bad cell.
    if type(node) not in _NODES or in_no_list or is_no_truth or casts_with_default:
        raise Invalid(
            f"'{node.sql('duckdb')[:80]}' is not allowed. SQL here sees one row: use its columns, arithmetic, "
            "comparisons, CASE and simple functions."
        )
    if isinstance(node, exp.Column) and node.table:
        raise Invalid(f"'{node.sql()}' names a table. Put the whole header in double quotes.")


def columns(node: Node) -> list[str]:
    return list(dict.fromkeys(column.name for column in node.find_all(exp.Column, bfs=False)))


def call(node: Node) -> str | None:
    """The function that the node calls, if it calls one."""
    return node.name.lower() if isinstance(node, exp.Anonymous) else None
