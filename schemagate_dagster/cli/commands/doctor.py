"""`doctor`."""

from collections.abc import Iterator
from functools import partial

import click

from schemagate_dagster.cli import exits, options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.config import ProjectFiles, load_settings
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.pipeline.upkeep.doctor import Diagnosis, Doubt, check, examine

_COLORS = {"ok": None, "warning": "yellow", "fault": "red"}


@click.command()
@options.json
@click.pass_obj
def doctor(call: Invocation, as_json: bool) -> int:
    """Check the settings, connections, key, migrations and folders, and say what to fix."""
    checks = []
    for each in _checks(call.files):
        checks.append(each)
        if not as_json:
            say(f"{each.result:<8}{each.name}: {each.summary}", color=_COLORS[each.result])
    is_sound = all(each.result != "fault" for each in checks)
    if as_json:
        print_json({"ok": is_sound, "checks": checks})
    return 0 if is_sound else exits.FOUND


def _checks(files: ProjectFiles) -> Iterator[Diagnosis]:
    checks = examine(files)
    yield (first := next(checks))
    yield from checks
    if first.result != "fault" and (settings := load_settings(files.root)).broker:
        yield check("workers", partial(_workers, settings))


def _workers(settings: Settings) -> str:
    from schemagate_dagster.orchestration.hosting.workers import answering

    if not (names := answering(settings)):
        raise Doubt("The broker answers, but no worker does, so runs will wait. Start one: schemagate worker")
    return f"{', '.join(names)}."
