"""The questions that a file's values raise, and that its spec does not hold yet."""

from pathlib import Path

from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.engine import Engine
from schemagate_dagster.values.meanings import credits, damage, markers, neighbours, times, years
from schemagate_dagster.values.meanings.staged_file import StagedFile
from schemagate_dagster.values.source import Source


def new_questions(db: Engine, staged: Path, profile: Profile, spec: Spec, rejects_rows: bool) -> list[Question]:
    file = StagedFile(db, staged, Source(profile, spec, "The file"), rejects_rows)
    families = (neighbours, times, credits, markers, years, damage)
    return [question for family in families for question in family.questions(file)]
