"""A delivery as every entry point shows it, with what to do about it next."""

from dataclasses import dataclass, replace

from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.events import Counts, Judged, NotRead
from schemagate_dagster.domain.findings import ALREADY_LOADED, OTHER_PERIOD, PERIODS_OVERLAP, Finding, Report, Severity
from schemagate_dagster.domain.questions import QUESTION
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.steps.overlapping import overlapped
from schemagate_dagster.pipeline.tables.capacity import CANNOT_HOLD


@dataclass(frozen=True)
class DeliveryView:
    feed: FeedState
    delivery: Delivery
    status: DeliveryStatus
    verdict: Judged | None
    findings: tuple[Finding, ...]
    hidden_by: Delivery | None = None
    """A later snapshot, or another file for its period."""
    hides: tuple[Delivery, ...] = ()
    """Those whose rows it has hidden. If it is held, those that a release would hide."""
    overlaps: tuple[Delivery, ...] = ()
    """If it is held for them: those for the same days under another kind of period."""

    @property
    def is_held(self) -> bool:
        """It, or its backfill."""
        return self.feed.hold(self.delivery) is not None

    @property
    def has_question(self) -> bool:
        return self.is_held and self.verdict is not None and QUESTION in self.verdict.kinds

    @property
    def is_date_in_doubt(self) -> bool:
        return self.verdict is not None and not {"undated", "future-date", OTHER_PERIOD}.isdisjoint(self.verdict.kinds)

    @property
    def counts(self) -> Counts | None:
        return self.verdict.counts if self.verdict and self.verdict.typed else None

    @property
    def summary(self) -> str:
        name = f"Delivery {self.delivery.number} ({self.delivery.file})"
        if self.delivery.purged:
            return f"{name} is {self.status}, and its files are purged."
        if self.delivery.is_live and self.is_held:
            return f"{name} stays as it was loaded: its backfill under spec {self.delivery.reload} is held."
        if self.delivery.failure:
            return f"{name} is stuck: a step has failed."
        if self.has_question:
            return f"{name} is held for a question."
        if self.status is DeliveryStatus.HELD:
            why = "shape" if self.verdict and self.verdict.severity is Severity.SHAPE else "values"
            return f"{name} is held for its {why}."
        if self.status is DeliveryStatus.WAITING:
            return f"{name} waits {'to be checked' if self.feed.active else 'for an active spec'}."
        if self.status is DeliveryStatus.LOADED and self.verdict and (counts := self.counts):
            left_out = "".join(f", {n:,} {word}" for word in ("rejected", "skipped") if (n := getattr(counts, word)))
            table, spec = self.feed.spec(self.verdict.spec).table, self.verdict.spec
            if other := self.hidden_by:
                return f"{name} is loaded under spec {spec}, but delivery {other.number} ({other.file}) hides its rows."
            rows = counted(counts.loaded, "row")
            return f"{name} is in {table} under spec {spec}: {rows} loaded{left_out}.{self._replacing}{self._hiding}"
        if self.status is DeliveryStatus.RETRACTED and (counts := self.counts):
            return f"{name} is retracted. It had {counted(counts.loaded, 'row')}.{self._replacing}"
        return f"{name} is {self.status}.{self._replacing}"

    @property
    def upserted(self) -> str:
        """What it did to the table's keys when it loaded, if it is an upsert."""
        counts = self.delivery.upserted
        if counts is None or not self.delivery.is_live:
            return ""
        outranked = f" Later deliveries had {counted(counts.outranked, 'key')} already." if counts.outranked else ""
        return f"It added {counted(counts.added, 'row')} and overwrote {counts.overwritten:,}.{outranked}"

    @property
    def _hiding(self) -> str:
        return f" It hides {self._rows_of(*self.hides)}." if self.hides else ""

    def _rows_of(self, *others: Delivery) -> str:
        rows = sum(verdict.counts.loaded for other in others if (verdict := self.feed.verdict(other)))
        numbers = ", ".join(str(other.number) for other in others)
        return f"the {counted(rows, 'row')} of deliver{'ies' if len(others) > 1 else 'y'} {numbers}"

    @property
    def replaced(self) -> Delivery | None:
        """What it has retracted by loading, if nothing else stands in that one's place."""
        delivery = self.delivery
        if not (delivery.replaces and delivery.loads) or (old := self.feed.delivery(delivery.replaces)).purged:
            return None
        return old if all(other is delivery for other in self.feed.live_versions_of(old.number)) else None

    @property
    def _replacing(self) -> str:
        if old := self.replaced:
            if self.delivery.retracted:
                return f" It replaced delivery {old.number}, which stays retracted."
            had = verdict.counts.loaded if (verdict := self.feed.verdict(old)) else 0
            return f" It replaced delivery {old.number}. That one had {counted(had, 'row')}."
        number = self.delivery.number
        replacements = (d for d in self.feed.deliveries.values() if d.replaces == number and d.is_live)
        if self.delivery.is_live and (replacement := next(replacements, None)):
            return f" Delivery {replacement.number}, which had replaced it, is loaded too."
        return ""

    @property
    def suggestions(self) -> list[Suggestion]:
        number, feed = self.delivery.number, self.feed.name
        dismiss = Suggestion(f"dismiss {number} --reason TEXT", "to give the file up")
        if self.status is DeliveryStatus.UNREADABLE:
            return [dismiss]
        if self.delivery.failure:
            return [Suggestion(f"run --feed {feed}", "to try again"), dismiss]
        if self.status is DeliveryStatus.CLEARED or (self.status is DeliveryStatus.WAITING and self.feed.active):
            return [Suggestion(f"materialize --feed {feed}", "to check and load it")]
        open_specs = self.feed.open_specs()
        if self.status is DeliveryStatus.WAITING:
            return [
                _advance(open_specs[-1]) if open_specs else Suggestion(f"propose --feed {feed}", "to map its columns")
            ]
        if self.delivery.retracted and (old := self.replaced):
            return [Suggestion(f"restore {old.number} --reason TEXT", "to bring back the delivery that it replaced")]
        if not self.is_held or self.verdict is None:
            return []
        if self.delivery.is_live:
            dismiss = Suggestion(f"backfill {self.verdict.spec} --cancel", "to leave it as it is")
        if self.verdict.severity is Severity.SHAPE or self.has_question:
            own = [spec for spec in open_specs if spec.proposed.delivery == number]
            remediate = Suggestion(f"drift --feed {feed} --delivery {number} --remediate", "to propose a spec for it")
            steps = [_advance(own[-1]) if own else remediate]
            if self.verdict.severity is not Severity.SHAPE:
                # A row in question is left out, but a value in question loads as it was read.
                once = f"to load {counted(self.verdict.counts.loaded, 'row')} as read, just this once"
                steps.append(Suggestion(f"release {number} --reason TEXT", once))
            return [*steps, dismiss]
        if CANNOT_HOLD in self.verdict.kinds:
            return [dismiss]
        releases = self._releases(f"release {number} --reason TEXT", self.verdict)
        if (same_date := self._same_date) and same_date.number > number and not self.delivery.is_live:
            return [
                replace(dismiss, purpose=f"if delivery {same_date.number}, of the same date, is its correction"),
                *releases,
            ]
        if self.verdict.counts.rejected and not self.delivery.is_live:
            releases.append(Suggestion(f"correct {number}", "to mend its rejected rows"))
        return [*releases, dismiss]

    @property
    def _same_date(self) -> Delivery | None:
        """The last other one that is loaded for the date in its name."""
        period, others = self.delivery.period, reversed(self.feed.deliveries.values())
        return next((d for d in others if period and d.period == period and d.is_live and d is not self.delivery), None)

    def _releases(self, release: str, verdict: Judged) -> list[Suggestion]:
        if {"undated", "future-date"} & set(verdict.kinds):
            return [Suggestion(f"{release} --as-of DATE", "to load it under its true date")]
        if "second-file" in verdict.kinds:
            return self._second_file(release, verdict)
        if OTHER_PERIOD in verdict.kinds:
            return [
                Suggestion(f"{release} --as-of DATE", "to load it under its true date"),
                Suggestion(release, f"if it is for {self.delivery.period} after all"),
            ]
        if self.overlaps:
            return self._overlapping(release)
        if ALREADY_LOADED in verdict.kinds and not self.delivery.replaces:
            corrected = verdict.resembles or (self._same_date.number if self._same_date else "ID")
            correction = Suggestion(f"{release} --replaces {corrected}", "if it corrects that delivery")
            return [correction, Suggestion(release, "if the equal rows are real, and should count again")]
        if verdict.counts.rejected and not verdict.counts.loaded:
            anew = f"propose --feed {self.feed.name} --delivery {self.delivery.number} --force"
            return [Suggestion(anew, "if the spec is at fault: no row would load under it")]
        return [self.plain_release]

    @property
    def plain_release(self) -> Suggestion:
        rows = counted(self.counts.loaded if self.counts else 0, "good row")
        return Suggestion(f"release {self.delivery.number} --reason TEXT", f"to load its {rows}")

    def _overlapping(self, release: str) -> list[Suggestion]:
        numbers, rows = " ".join(str(other.number) for other in self.overlaps), self._rows_of(*self.overlaps)
        if len(self.overlaps) == 1:
            instead = Suggestion(f"{release} --replaces {numbers}", f"if it replaces {rows}")
        else:
            instead = Suggestion(f"retract {numbers} --reason TEXT", f"before the release, if it replaces {rows}")
        return [instead, Suggestion(release, "if its rows should count as well")]

    def _second_file(self, release: str, verdict: Judged) -> list[Suggestion]:
        further = Suggestion(f"{release} --part", "if it is a further part")
        if len(self.hides) < 2:
            replaced = self._rows_of(*self.hides) if self.hides else "the first"
            return [Suggestion(release, f"if it replaces {replaced}"), further]
        parts = [part for part in self.hides if part.number == verdict.resembles] or self.hides
        return [
            *(Suggestion(f"{release} --replaces {d.number}", f"if it replaces {self._rows_of(d)}") for d in parts),
            further,
            Suggestion(release, f"if it is the whole, and replaces {self._rows_of(*self.hides)}"),
        ]


def delivery_view(project: Project, feed: FeedState, number: int | None = None) -> DeliveryView:
    delivery = feed.delivery(number)
    status, verdict = feed.status(delivery), feed.hold(delivery) or feed.verdict(delivery)
    source: Judged | NotRead | None = None if delivery.purged else verdict
    if status is DeliveryStatus.UNREADABLE:
        source = next(event for event in reversed(delivery.stagings.values()) if isinstance(event, NotRead))
    findings = project.archive.model(source.report, Report).findings if source else ()
    if delivery.failure:
        findings = (*project.archive.model(delivery.failure.report, Report).findings, *findings)
    findings = _masked(project, feed, delivery, findings)
    hidden_by = _hidden_by(project, feed, delivery)
    hides = _hides(project, feed, delivery, verdict) if verdict and not hidden_by else ()
    hold = feed.hold(delivery)
    overlaps = overlapped(project, feed, delivery, hold) if hold and PERIODS_OVERLAP in hold.kinds else ()
    return DeliveryView(feed, delivery, status, verdict, findings, hidden_by, hides, tuple(overlaps))


def earlier_holds(project: Project, view: DeliveryView) -> tuple[Finding, ...]:
    """What once held it, and no longer is among its findings: a new spec, date or correction has cleared that."""
    delivery = view.delivery
    if delivery.purged:
        return ()
    reports = [
        verdict.report for verdict in (*delivery.outdated, *delivery.verdicts.values()) if verdict.severity.holds
    ]
    if delivery.dismissed and not delivery.staged:
        reports += [event.report for event in delivery.stagings.values() if isinstance(event, NotRead)]
    found = tuple(finding for report in reports for finding in project.archive.model(report, Report).findings)
    current = {finding.summary for finding in view.findings}
    holds = {each.summary: each for each in _masked(project, view.feed, delivery, found) if each.severity.holds}
    return tuple(finding for summary, finding in holds.items() if summary not in current)


def _masked(
    project: Project, feed: FeedState, delivery: Delivery, findings: tuple[Finding, ...]
) -> tuple[Finding, ...]:
    if not (findings and (mask := project.mask(feed))):
        return findings
    staged = staging.stored(project, delivery)
    return mask.knowing(staged.profile.layout if staged else None).findings(findings)


def _hides(project: Project, feed: FeedState, delivery: Delivery, verdict: Judged) -> tuple[Delivery, ...]:
    """Those that would show without it. While it is held, only those of its own date."""
    spec = feed.spec(verdict.spec)
    mode = project.spec(spec).terms.load
    if mode not in ranking.HIDING or delivery.retracted or delivery.dismissed:
        return ()
    live = [d for d in feed.deliveries.values() if d.is_live and spec.table in d.loads and d is not delivery]
    if not delivery.loads:
        return tuple(ranking.current_parts(delivery, live, mode))
    earlier = [d for d in live if ranking.hides(delivery, d, mode)]
    return tuple(ranking.unhidden(earlier, lambda _: mode))


def _hidden_by(project: Project, feed: FeedState, delivery: Delivery) -> Delivery | None:
    if not delivery.is_live:
        return None
    table = next(reversed(delivery.loads))
    later = [d for d in feed.deliveries.values() if d.is_live and table in d.loads and d.day >= delivery.day]
    modes = {number: project.spec(feed.spec(number)).terms.load for number in {d.loads[table] for d in later}}
    hiding = (other for other in later if ranking.hides(other, delivery, modes[other.loads[table]]))
    return max(hiding, key=lambda other: other.rank, default=None)


def _advance(spec: SpecState) -> Suggestion:
    if spec.status is SpecStatus.APPROVED:
        return Suggestion(f"switch {spec.number}", "to load under the approved spec")
    return Suggestion(f"review --spec {spec.number}", "to decide the proposed spec")
