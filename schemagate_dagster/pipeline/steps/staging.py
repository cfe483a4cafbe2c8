"""From an archived file to text Parquet and a profile, once for each way of reading it."""

from dataclasses import dataclass
from pathlib import Path

from schemagate_dagster import reading, values
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import MissingExtra, NotFound, Unreadable
from schemagate_dagster.domain.events import NotRead, Staged
from schemagate_dagster.domain.findings import Finding, Report, Severity
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery
from schemagate_dagster.pipeline.project import Project


@dataclass(frozen=True)
class Staging:
    project: Project
    event: Staged
    profile: Profile

    @property
    def path(self) -> Path:
        return self.project.archive.path(self.event.staged)

    def typed(self, spec: Spec, file_name: str, drafts: Path) -> values.Typed:
        """Its rows under the spec, as files in `drafts`."""
        return values.type_rows(self.project.db, self.path, self.profile, spec, file_name, drafts)


def prepare(project: Project, actor: Actor, feed: str, number: int, retry: bool = False) -> Staging | None:
    """Stages a delivery as its feed reads files today. None if it is unreadable, which is then on record."""
    with project.journal(feed) as journal:
        active, ways = journal.state.active, [project.files.feed(feed).reading]
        if active:
            # A file that only other options can read has changed its shape. It is held, not unreadable.
            ways = [project.spec(active).reading, *ways, ReadOptions()]
        for options in dict.fromkeys(ways):
            try:
                return stage(project, actor, feed, number, options, retry)
            except Unreadable:
                continue
    return None


def stage(project: Project, actor: Actor, feed: str, number: int, options: ReadOptions, retry: bool = False) -> Staging:
    """Raises Unreadable, after recording why."""
    key = _key(options)
    with project.journal(feed) as journal:
        delivery = journal.state.delivery(number)
        if delivery.purged:
            raise NotFound(f"Delivery {number} was purged. Use another delivery of {feed}.")
        known = delivery.stagings.get(key)
        if known is None or (retry and isinstance(known, NotRead)):
            twins = (d for d in journal.state.deliveries.values() if d.content_hash == delivery.content_hash)
            shared = next((d.stagings[key] for d in twins if isinstance(d.stagings.get(key), Staged)), None)
            event = shared.but(delivery=number) if shared else _read(project, delivery, options)
            if event != known:
                journal.record(actor, event)
            known = event
    if isinstance(known, NotRead):
        raise Unreadable(project.archive.model(known.report, Report).findings[0].summary)
    return _opened(project, known)


def stored(project: Project, delivery: Delivery, options: ReadOptions | None = None) -> Staging | None:
    """What is on record already: for these options, or else the newest staging."""
    event = delivery.stagings.get(_key(options)) if options else delivery.staged
    return _opened(project, event) if isinstance(event, Staged) else None


def was_tried(delivery: Delivery, options: ReadOptions) -> bool:
    return _key(options) in delivery.stagings


def unreadable(why: str) -> Finding:
    return Finding(kind="unreadable", severity=Severity.SHAPE, summary=why)


def _opened(project: Project, event: Staged) -> Staging:
    return Staging(project, event, project.archive.model(event.profile, Profile))


def _key(options: ReadOptions) -> str:
    return options.model_dump_json(exclude_defaults=True)


def _read(project: Project, delivery: Delivery, options: ReadOptions) -> Staged | NotRead:
    archive = project.archive
    with project.working(f"Reading {delivery.file}") as drafts:
        out = drafts / "staged.parquet"
        try:
            file = archive.path(delivery.content_hash)
            layout = reading.stage(project.db, file, options, project.settings.limits, out, delivery.file)
            profile = values.profile(project.db, out, layout)
        except (Unreadable, MissingExtra) as error:
            report = archive.add_model(Report(findings=(unreadable(str(error)),)))
            return NotRead(delivery=delivery.number, reading=_key(options), report=report)
        return Staged(
            delivery=delivery.number,
            reading=_key(options),
            staged=archive.add(out),
            profile=archive.add_model(profile),
            fingerprint=profile.fingerprint,
            rows=layout.records,
        )
