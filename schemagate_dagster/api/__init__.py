"""The Python API."""

from schemagate_dagster.api.project import Project
from schemagate_dagster.api.results import Correction, Delivery, Edit, Finding, Proposal, Question, Spec

__all__ = ["Correction", "Delivery", "Edit", "Finding", "Project", "Proposal", "Question", "Spec"]
