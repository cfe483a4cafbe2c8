"""What `workspace.yaml` loads: the project in $SCHEMAGATE_PROJECT, or else in the working directory."""

import os
from pathlib import Path

import dagster as dg

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.orchestration.hosting.standalone import PROJECT_VARIABLE, standalone_definitions


@dg.definitions
def defs() -> dg.Definitions:
    folder = os.environ.get(PROJECT_VARIABLE)
    return standalone_definitions(ProjectFiles.find(Path(folder) if folder else None))
