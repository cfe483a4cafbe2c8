"""From staged text to typed rows: profiles, notations, rules and the contract."""

from schemagate_dagster.values.contract import pandera_schema
from schemagate_dagster.values.corrected_rows import mark_corrected
from schemagate_dagster.values.fitting import fit
from schemagate_dagster.values.keys import rejected_keys
from schemagate_dagster.values.meanings.answers import columns_beside, inputs_of, scale_of
from schemagate_dagster.values.meanings.asking import new_questions
from schemagate_dagster.values.meanings.dependencies import names_units
from schemagate_dagster.values.notations import Reading, reading_of, settle
from schemagate_dagster.values.previews import PreviewCell, PreviewRow, as_text, preview
from schemagate_dagster.values.profiling import profile
from schemagate_dagster.values.references import Master, Masters
from schemagate_dagster.values.reports import misfits
from schemagate_dagster.values.rows import Typed, type_rows
from schemagate_dagster.values.validation import check_rule, check_schema, columns_used

__all__ = [
    "Master",
    "Masters",
    "PreviewCell",
    "PreviewRow",
    "Reading",
    "Typed",
    "as_text",
    "check_rule",
    "check_schema",
    "columns_beside",
    "columns_used",
    "fit",
    "inputs_of",
    "mark_corrected",
    "misfits",
    "names_units",
    "new_questions",
    "pandera_schema",
    "preview",
    "profile",
    "reading_of",
    "rejected_keys",
    "scale_of",
    "settle",
    "type_rows",
]
