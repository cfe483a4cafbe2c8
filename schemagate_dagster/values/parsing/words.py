"""The words that cells use for nothing, yes and no. All in lower case and without accents."""

from schemagate_dagster.values.parsing.sql import one_of

MISSING = (
    "",
    "-",
    "'-",
    "--",
    "---",
    "–",
    "—",
    ".",
    "n/a",
    "n.a.",
    "na",
    "#n/a",
    "nan",
    "nat",
    "null",
    "(null)",
    "none",
    "\\n",
)
TRUE = (
    "true t yes y 1 1.0 on ja j wahr waar oui vrai si sim vero verdadero verdadeiro tak sant "
    "checked ticked selected ☑ ✓ ✔"
)
FALSE = (
    "false f no n 0 0.0 off nein nee nej nei falsch onwaar non faux nao falso nie falskt "
    "unchecked unticked unselected ☐"
)


def missing_sql(text: str) -> str:
    """Whether the text says that there is no value. Only fields that are not strings ask."""
    says_missing = one_of(f"lower({text})", MISSING)
    return f"({text} IS NULL OR {says_missing})"


def boolean_sql(text: str) -> str:
    word = f"replace(strip_accents(lower({text})), 'not ', 'un')"  # `not checked` is `unchecked`
    is_true, is_false = one_of(word, TRUE.split()), one_of(word, FALSE.split())
    return f"CASE WHEN {is_true} THEN true WHEN {is_false} THEN false END"
