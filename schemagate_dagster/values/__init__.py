"""From staged text to typed rows: profiles, readings, rules and the contract."""

from schemagate_dagster.values.fitting import fit
from schemagate_dagster.values.profiling import profile
from schemagate_dagster.values.settling import Reading, reading_of, settle

__all__ = ["Reading", "fit", "profile", "reading_of", "settle"]
