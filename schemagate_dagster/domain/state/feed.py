"""A feed's state. Every command decides from it."""

from dataclasses import dataclass, field, replace
from itertools import takewhile

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.actor import PROOFS, person
from schemagate_dagster.domain.dating import Days, Period, parse_period, period_in
from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.state.deliveries import Delivery, DeliveryStatus
from schemagate_dagster.domain.state.excuses import Excuse
from schemagate_dagster.domain.state.specs import SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion

_ACCEPTED = (DeliveryStatus.CLEARED, DeliveryStatus.LOADED)


@dataclass
class FeedState:
    name: str
    specs: dict[int, SpecState] = field(default_factory=dict)
    deliveries: dict[int, Delivery] = field(default_factory=dict)
    sightings: dict[str, tuple[ev.Sighting, int]] = field(default_factory=dict)
    """For each name in the landing folder: how it was last seen, and as which delivery."""
    untaken: dict[str, ev.Untaken] = field(default_factory=dict)
    """By name, the files that the last look at the landing folder had to leave there."""
    active: SpecState | None = None
    unsynced: bool = False
    """The warehouse may hold rows that the log no longer implies, or lack some that it does."""
    excuses: list[Excuse] = field(default_factory=list)
    overdue: set[str] = field(default_factory=set)
    """The breaches of its guarantees that are on record, by key."""
    position: int | None = None
    """The number of its newest entry."""

    @property
    def excused(self) -> list[Days]:
        return [excuse.days for excuse in self.excuses if not excuse.label]

    def delivery(self, number: int | None = None) -> Delivery:
        """By default, the latest to arrive."""
        found = self.deliveries.get(max(self.deliveries, default=0) if number is None else number)
        if found is None and number is None:
            ingest = Suggestion(f"ingest --feed {self.name} FILE", "to add one")
            raise NotFound(f"The feed '{self.name}' has no delivery yet.", ingest)
        if found is None:
            raise NotFound(f"The feed '{self.name}' has no delivery {number}.")
        return found

    def spec(self, number: int) -> SpecState:
        if number not in self.specs:
            raise NotFound(f"The feed '{self.name}' has no spec {number}.")
        return self.specs[number]

    def open_specs(self) -> list[SpecState]:
        return [spec for spec in self.specs.values() if spec.is_open]

    def verdict(self, delivery: Delivery) -> ev.Judged | None:
        """The one that it loaded by, or else the one that holds while the active spec does."""
        if delivery.loads:
            return delivery.verdicts[next(reversed(delivery.loads.values()))]
        if delivery.dismissed:
            return next(reversed(delivery.verdicts.values()), None)
        if self.active is None:
            return None
        spec = delivery.bindings.get(self.active.number, self.active.number)
        return delivery.verdicts.get(spec) if self.specs[spec].status is not SpecStatus.REVOKED else None

    def status(self, delivery: Delivery) -> DeliveryStatus:
        if delivery.dismissed:
            return DeliveryStatus.DISMISSED
        if delivery.loads:
            return DeliveryStatus.RETRACTED if delivery.retracted else DeliveryStatus.LOADED
        if verdict := self.verdict(delivery):
            return DeliveryStatus.CLEARED if delivery.is_cleared(verdict.spec) else DeliveryStatus.HELD
        if delivery.stagings and all(isinstance(staging, ev.NotRead) for staging in delivery.stagings.values()):
            return DeliveryStatus.UNREADABLE
        return DeliveryStatus.WAITING

    def with_status(self, *statuses: DeliveryStatus) -> list[Delivery]:
        """In order of rank."""
        return sorted((d for d in self.deliveries.values() if self.status(d) in statuses), key=lambda d: d.rank)

    def accepted(self) -> list[Delivery]:
        return self.with_status(*_ACCEPTED)

    def reloading(self) -> dict[int, int]:
        """The spec for each delivery that a backfill has yet to load again, in order of rank."""
        ordered = sorted((d for d in self.deliveries.values() if d.reload and d.is_live), key=lambda d: d.rank)
        return {d.number: d.reload for d in ordered if d.reload}

    def loadable(self) -> dict[int, int]:
        """The spec for each delivery that is cleared to load, for the first time or again."""
        new = {d.number: v.spec for d in self.with_status(DeliveryStatus.CLEARED) if (v := self.verdict(d))}
        return new | {n: spec for n, spec in self.reloading().items() if self.deliveries[n].is_cleared(spec)}

    def hold(self, delivery: Delivery) -> ev.Judged | None:
        """The verdict that keeps the delivery, or its backfill, from loading."""
        if delivery.is_live and delivery.reload:
            return None if delivery.is_cleared(delivery.reload) else delivery.verdicts.get(delivery.reload)
        return self.verdict(delivery) if self.status(delivery) is DeliveryStatus.HELD else None

    def is_for_older_layout(self, spec: SpecState) -> bool:
        """It was proposed for a layout that the active spec has left behind, so nobody waits to switch to it."""
        base = spec.proposed.based_on
        return bool(self.active and base and base != self.active.number and not spec.proposed.schema_change)

    def live_versions_of(self, number: int) -> list[Delivery]:
        """The delivery if it is live, or else the live ones that have replaced it."""
        if self.deliveries[number].is_live:
            return [self.deliveries[number]]
        heirs = (d for d in self.deliveries.values() if d.replaces == number and d.loads)
        return [live for heir in heirs for live in self.live_versions_of(heir.number)]

    def placed(self, delivery: Delivery, period: Period | None, replaces: int | None, part: bool) -> Delivery:
        """A copy with what a person or the feed's setting has said of its place."""
        new = replace(delivery, period=period or delivery.period, replaces=replaces or delivery.replaces)
        if (new.period, new.replaces) != (delivery.period, delivery.replaces):
            new.part, new.taken = False, None
        if new.replaces and not new.loads and (old := self.deliveries[new.replaces]).period == new.period:
            new.part, new.taken = old.part, (old.day, old.turn)
        if part and not new.loads:
            # It was held while others of its day loaded. They must not hide it.
            later = takewhile(lambda d: d.number > new.turn, reversed(self.deliveries.values()))
            turns = [d.turn for d in later if d.day == new.day and self.status(d) in _ACCEPTED]
            new.taken = new.day, max([new.turn, *turns])
        new.part |= part
        return new

    def apply(self, entry: ev.Entry) -> None:
        event, self.position = entry.event, entry.seq
        if isinstance(event, ev.Received):
            period = parse_period(event.period) if event.period else None
            delivery = Delivery(event.delivery, event.file, event.content_hash, entry.at, period, None)
            delivery.dated_by, delivery.dating = event.dated_by, event.dating
            if period and not event.dated_by:  # release 0.1.0 did not record it
                delivery.dated_by = "name" if period == period_in(event.file) else "person"
            self.deliveries[event.delivery] = delivery
            self._place(delivery, None, event.replaces, False)
        if isinstance(event, ev.Proposed):
            self.specs[event.spec] = SpecState(event.spec, event, entry.actor, entry.at, event.digest)
            if example := self.deliveries.get(event.delivery):
                example.failure = None
        if isinstance(event, ev.Dismissed | ev.Revoked | ev.Switched | ev.BackfillOrdered) and self.loadable():
            # A load may have died between the warehouse's commit and its entry.
            self.unsynced = True
        if isinstance(event, ev.CorrectionEvent):
            self._apply_correction(self.deliveries[event.delivery], event, entry)
        elif isinstance(event, ev.DeliveryEvent):
            self._apply_to_delivery(self.deliveries[event.delivery], event, entry.actor)
        elif isinstance(event, ev.SpecEvent):
            self._apply_to_spec(self.specs[event.spec], event, entry)
        elif isinstance(event, ev.Excused):
            self._apply_excuse(event, entry)
        else:
            self._apply_to_feed(event)

    def _apply_to_feed(self, event: ev.Event) -> None:
        match event:
            case ev.TableSynced():
                self.unsynced = False
            case ev.Untaken():
                self.untaken[event.file] = event
            case ev.Gone():
                self.untaken.pop(event.file, None)
            case ev.Overdue():
                self.overdue.add(event.breach)

    def _apply_excuse(self, event: ev.Excused, entry: ev.Entry) -> None:
        days = event.first, event.last
        if event.withdrawn:
            self.excuses = [excuse for excuse in self.excuses if not excuse.touches(days, event.label)]
        else:
            self.excuses.append(Excuse(days, event.label, event.reason, entry.actor, entry.at))

    def _apply_correction(self, delivery: Delivery, event: ev.CorrectionEvent, entry: ev.Entry) -> None:
        before, delivery.corrections = delivery.corrections, delivery.corrections.after(entry, delivery.loaded_by)
        delivery.set_aside.update(event.files)
        if delivery.corrections.in_force == before.in_force:
            return
        delivery.set_aside.update(file for staging in delivery.stagings.values() for file in staging.files)
        delivery.outdated += delivery.verdicts.values()
        if isinstance(event, ev.CorrectionWithdrawn) and event.unloads:
            delivery.loads, delivery.reload = {}, None
        delivery.releases = {spec: each for spec, each in delivery.releases.items() if spec in delivery.loads.values()}
        delivery.stagings, delivery.verdicts, delivery.bindings = {}, {}, {}
        delivery.upserted = delivery.failure = None
        self.unsynced = True

    def _apply_to_delivery(self, delivery: Delivery, event: ev.DeliveryEvent, actor: str) -> None:
        if isinstance(event, ev.Staged | ev.NotRead | ev.Judged | ev.Loaded | ev.Dismissed | ev.Retracted):
            delivery.failure = None
        match event:
            case ev.Staged() | ev.NotRead() | ev.Judged() if event.correction != delivery.corrections.in_force:
                # The gate for corrections: what was made with edits that are not approved counts for nothing.
                delivery.set_aside.update(event.files)
            case ev.Failed():
                delivery.failure = event
                delivery.failures.append(event)
            case ev.Illustrated():
                delivery.illustrations.append(event)
            case ev.Received() | ev.Repeated() if event.sighting:
                self.sightings[event.file] = event.sighting, delivery.number
                self.untaken.pop(event.file, None)
            case ev.Staged() | ev.NotRead():
                delivery.stagings.pop(event.reading, None)
                delivery.stagings[event.reading] = event
            case ev.Judged():
                delivery.verdicts[event.spec] = event
                self._place(delivery, None, None, event.part)
            case ev.Dated():
                delivery.period = parse_period(event.period) if event.period else None
                delivery.dated_by, delivery.dating = event.dated_by, event.dating
                delivery.outdated += delivery.verdicts.values()
                delivery.verdicts, delivery.bindings, delivery.part, delivery.taken = {}, {}, False, None
                self._place(delivery, None, delivery.replaces, False)
            case ev.Reopened():
                delivery.outdated.append(delivery.verdicts.pop(event.spec))
                if not delivery.loads:
                    delivery.part, delivery.taken = False, None
                    self._place(delivery, None, delivery.replaces, False)
            case ev.Bound():
                delivery.bindings[event.active] = event.spec
            case ev.Released():
                delivery.releases[event.spec] = event
                delivery.dated_by = "person" if event.period else delivery.dated_by
                self._place(delivery, parse_period(event.period) if event.period else None, event.replaces, event.part)
            case ev.Dismissed():
                delivery.dismissed = True
            case ev.Loaded():
                delivery.loads.pop(event.table, None)
                delivery.loads[event.table] = event.spec
                delivery.upserted = event.upserted or delivery.upserted
                delivery.reload = None
                self.unsynced = False
            case ev.Retracted() | ev.Restored():
                delivery.retracted, delivery.dismissed = isinstance(event, ev.Retracted), False
                delivery.purge_askers = set()
                self.unsynced = True
            case ev.PurgeAsked():
                delivery.purge_askers.add(person(actor))
            case ev.Redacted():
                delivery.redact(event.old, event.report)
            case ev.Purged():
                delivery.purged, delivery.stagings = event, {}
                delivery.corrections = replace(delivery.corrections, pending=None)

    def _place(self, delivery: Delivery, period: Period | None, replaces: int | None, part: bool) -> None:
        if period or replaces or part:
            placed = self.placed(delivery, period, replaces, part)
            delivery.period, delivery.replaces = placed.period, placed.replaces
            delivery.part, delivery.taken = placed.part, placed.taken

    def _apply_to_spec(self, spec: SpecState, event: ev.SpecEvent, entry: ev.Entry) -> None:
        actor = entry.actor
        match event:
            case ev.Proposed() if event.replaces:
                self.specs[event.replaces].status = SpecStatus.SUPERSEDED
            case ev.Renumbered():
                spec.renumbered = event
            case ev.ReadingInherited():
                spec.inherited_reading = event.reading
            case ev.Edited():
                spec.digest, spec.approvers, spec.signed_in, spec.required = event.digest, {}, [], None
                if event.change == "add-rule":
                    spec.rule_authors.add(person(actor))
            case ev.ApprovalGiven() if event.digest == spec.digest:
                spec.approvers.setdefault(person(actor), actor)
                spec.signed_in += [actor] if entry.known_by in PROOFS else []
                spec.required = event.required
            case ev.Approved():
                spec.status = SpecStatus.APPROVED
            case ev.Rejected():
                spec.status, spec.withdrawn = SpecStatus.REJECTED, event.withdrawn
            case ev.Switched():
                if self.active:
                    self.active.status = SpecStatus.SUPERSEDED
                spec.status, spec.was_active, self.active = SpecStatus.ACTIVE, True, spec
            case ev.Revoked():
                spec.status = SpecStatus.REVOKED
                self.active = None if self.active is spec else self.active
                self._order_backfill(spec, ())
            case ev.BackfillOrdered():
                spec.was_backfilled = True
                if spec.status is SpecStatus.APPROVED and self.is_for_older_layout(spec):
                    spec.status = SpecStatus.SUPERSEDED
                self._order_backfill(spec, event.deliveries)

    def _order_backfill(self, spec: SpecState, numbers: tuple[int, ...]) -> None:
        for delivery in self.deliveries.values():
            delivery.reload = None if delivery.reload == spec.number else delivery.reload
        for delivery in map(self.delivery, numbers):
            delivery.reload = spec.number
