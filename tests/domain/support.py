"""A feed's record, written by hand and folded without a store."""

from datetime import UTC, datetime, timedelta

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.state import FeedState

START = datetime(2026, 6, 1, tzinfo=UTC)


class Record:
    def __init__(self):
        self.state, self.now = FeedState("shop"), START

    def add(self, *events, actor="dana"):
        for event in events:
            links = {"seq": (self.state.position or 0) + 1, "previous": None, "previous_in_stream": None}
            self.state.apply(
                ev.Entry(stream="feed.shop", at=self.now, actor=actor, known_by="typed", event=event, **links)
            )

    def wait(self, days):
        self.now += timedelta(days)

    def propose(self, actor="dana"):
        number = len(self.state.specs) + 1
        self.add(
            ev.Proposed(spec=number, digest="first", table="sales", delivery=1, first_proposal=1, proposals=1),
            actor=actor,
        )
        return self.state.spec(number)

    def approve(self, spec, actor="omar", required=1):
        self.add(ev.ApprovalGiven(spec=spec.number, digest=spec.digest, required=required), actor=actor)

    def activate(self):
        spec = self.propose()
        self.approve(spec)
        self.add(ev.Approved(spec=spec.number, digest=spec.digest), ev.Switched(spec=spec.number))
        return spec

    def receive(self, period=None, content=None, replaces=None):
        number = len(self.state.deliveries) + 1
        known = {"delivery": number, "file": f"{number}.csv", "size": 1}
        self.add(ev.Received(content_hash=content or f"bytes {number}", period=period, replaces=replaces, **known))
        return self.state.delivery(number)

    def judge(self, delivery, severity=Severity.NONE, part=False):
        typed = None if severity is Severity.SHAPE else "typed"
        found = {"severity": severity, "report": "", "typed": typed, "part": part, "counts": ev.Counts(loaded=1)}
        self.add(ev.Judged(delivery=delivery.number, spec=self.state.active.number, **found))

    def load(self, period=None, content=None, replaces=None, part=False):
        spec = self.state.active or self.activate()
        delivery = self.receive(period, content, replaces)
        self.judge(delivery, part=part)
        self.add(ev.Loaded(delivery=delivery.number, spec=spec.number, table="sales", rows=1, approvers=("omar",)))
        return delivery
