"""Dagster's Celery executor, and the workers that it hands steps to."""

import os
from importlib.util import find_spec
from typing import Any

import dagster as dg

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain.errors import Invalid, MissingExtra, Unavailable
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.remotes import urls

_ANSWER_SECONDS = 3


def executor(settings: Settings) -> dg.ExecutorDefinition:
    if not settings.broker:
        return dg.in_process_executor  # a process for each step would take three times as long
    options = _options(settings)
    from dagster_celery import celery_executor

    # Configured here, so that the broker's password is in no run's configuration.
    return celery_executor.configured(options)


def work(files: ProjectFiles, concurrency: int, name: str | None) -> None:
    """Until a signal. The first lets the running steps finish."""
    with Project(files) as project:
        app = _app(project.settings)
        project.log.require_own_key()
    _require_answer(app)
    from dagster_celery.tasks import create_task

    create_task(app)  # type: ignore[no-untyped-call]
    app.Worker(
        hostname=name or f"{os.getpid()}@{os.uname().nodename}",
        concurrency=concurrency,
        # Dagster keeps a process's definitions, which would know no new feed.
        max_tasks_per_child=1,
        without_gossip=True,
        without_mingle=True,
    ).start()


def answering(settings: Settings) -> list[str]:
    with _app(settings) as app:
        _require_answer(app)
        return sorted(name for reply in app.control.ping(timeout=_ANSWER_SECONDS) for name in reply)


def _app(settings: Settings) -> Any:
    options = _options(settings)
    from dagster_celery.make_app import make_app

    return make_app(options)  # type: ignore[no-untyped-call]


def _require_answer(app: Any) -> None:
    with app.connection_for_read() as connection:
        try:
            connection.ensure_connection(max_retries=0)
        except Exception as error:  # kombu's and Redis's own
            cause = str(error).rstrip(".")
            raise Unavailable(f"The broker {connection.as_uri()} failed: {cause}. Check that Redis runs.") from None


def _options(settings: Settings) -> dict[str, Any]:
    if not (broker := settings.broker):
        raise Invalid("There is no broker. Set `broker` in schemagate.yaml, or SCHEMAGATE_BROKER, to a Redis URL.")
    if not broker.startswith(("redis://", "rediss://")) or not urls.is_plain(broker):
        raise Invalid("The broker's URL must be redis://:PASSWORD@HOST:PORT/0, with the password percent-encoded.")
    if not find_spec("dagster_celery"):
        raise MissingExtra("celery", "A broker")
    config = {
        # A step stays in Redis until it is done, so that it outlives its worker. Any step may run twice.
        "task_acks_late": True,
        "worker_prefetch_multiplier": 1,
        "broker_transport_options": {"visibility_timeout": settings.redeliver_seconds, "unacked_restore_throttle": 1},
    }
    return {"broker": broker, "backend": broker, "config_source": config}
