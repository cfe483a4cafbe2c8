"""A delivery: what was found in it, its rows, and what can be done about it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.responses import Response

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.errors import Refused, SchemagateError
from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.state import Delivery
from schemagate_dagster.domain.wording import skip_note
from schemagate_dagster.pipeline.decisions import bulk, effects
from schemagate_dagster.pipeline.steps import propose, staging
from schemagate_dagster.pipeline.tables.changes import rows_in_table
from schemagate_dagster.pipeline.views import investigate, samples
from schemagate_dagster.pipeline.views.causes import awaited
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view, earlier_holds
from schemagate_dagster.pipeline.views.sender_report import write_report
from schemagate_dagster.values.comparing import RowChanges
from schemagate_dagster.web.evidence import Evidence
from schemagate_dagster.web.story import told
from schemagate_dagster.web.visit import Visit, action, page

_GOOD_ROWS, _BAD_ROWS = 8, 50
_MOST_COMPARED = 100_000
"""So many rows of two files are compared while someone waits for the page."""
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def show(visit: Visit) -> Response:
    project, view = visit.project, _view(visit)
    feed, number, verdict = view.feed, view.delivery.number, view.verdict
    evidence, profile = Evidence(project, view), staging.shown(project, feed, view.delivery)
    spec = feed.spec(verdict.spec) if verdict else None
    for_shape = verdict is not None and verdict.severity is Severity.SHAPE
    own = next((each for each in reversed(feed.open_specs()) if each.proposed.delivery == number), None)
    kept = None if view.delivery.purged else verdict
    skipped = samples.skipped_rows(project, kept) if kept else []
    listed_by_number = {skip_note(reason, count) for reason, count, _ in skipped}
    entries = project.log.search(50, stream=feed_stream(feed.name), entity_type="delivery", entity_id=number)
    release, before = bulk.Decision("release"), investigate.delivery_before(feed, view.delivery)
    is_releasable = bulk.applies(feed, "release", view.delivery)
    return visit.render(
        "delivery",
        view=view,
        here=f"/deliveries/{number}",
        spec=spec,
        layout=profile.layout if profile else None,
        for_shape=for_shape,
        remedy=own or awaited(project, view),
        findings=list(evidence.illustrated()),
        layout_change=evidence.layout_change() if for_shape else None,
        outlines=evidence.outlines() if profile else [],
        good=samples.good_rows(project, kept, project.spec(spec), _GOOD_ROWS) if kept and spec else None,
        bad=samples.bad_rows(project, view, _BAD_ROWS) if kept else None,
        skipped=skipped,
        notes=[note for note in profile.layout.notes if note not in listed_by_number] if profile else [],
        release=release,
        forecast=visit.screened(effects.foresee(project, release, [number])) if is_releasable else None,
        in_table=_rows_in_table(visit, view),
        earlier_holds=earlier_holds(project, view),
        before=before,
        is_keyed=bool(spec and project.spec(spec).contract.key),
        difference=_difference(visit, before, view) if before else None,
        story=[told(entry) for entry in reversed(entries)],
        may_review=visit.may("reviewer", feed.name),
        is_masked=bool(profile and project.mask(feed)),
        may_reveal=visit.may("revealer", feed.name),
        may_operate=visit.may("operator", feed.name),
    )


def report(visit: Visit) -> Response:
    view = _view(visit)
    name = f"{view.feed.name}-delivery-{view.delivery.number}.xlsx"
    with TemporaryDirectory(dir=visit.project.scratch) as folder:
        write_report(visit.project, view.delivery.number, Path(folder, name))
        content = Path(folder, name).read_bytes()
    return Response(content, media_type=_WORKBOOK, headers={"Content-Disposition": f'attachment; filename="{name}"'})


def remediate(visit: Visit) -> Response:
    """The product proposes, as it does for a dropped file, so that whoever asked may review."""
    view = _view(visit)
    visit.require(view.feed.name, "reviewer", "operator")
    spec = propose.remediate(visit.project, SYSTEM, view.feed.name, view.delivery.number)
    if spec is None:
        raise Refused("A new spec would change nothing for this file.")
    return visit.done(f"/specs/{spec.number}", f"Spec {spec.number} is proposed for {view.delivery.file}.")


def propose_anew(visit: Visit) -> Response:
    """For a file that fits its spec's layout, and none of whose rows would load under it."""
    view = _view(visit)
    visit.require(view.feed.name, "reviewer", "operator")
    spec = propose.propose(visit.project, SYSTEM, view.feed.name, view.delivery.number, force=True)
    return visit.done(f"/specs/{spec.number}", f"Spec {spec.number} is proposed for {view.delivery.file}.")


def _view(visit: Visit) -> DeliveryView:
    number = visit.number("delivery")
    return delivery_view(visit.project, visit.state(visit.project.feed_of_delivery(number)), number)


def _difference(visit: Visit, before: Delivery, view: DeliveryView) -> RowChanges | str | None:
    """Or why there is none. None if it would take too long to compare them unasked."""
    rows = sum(each.staged.rows for each in (before, view.delivery) if each.staged)
    if rows > _MOST_COMPARED and "compare" not in visit.request.query_params:
        return None
    try:
        return investigate.diff(visit.project, before.number, view.delivery.number)
    except SchemagateError as error:
        return error.message


def _rows_in_table(visit: Visit, view: DeliveryView) -> int | None:
    """None if a file is missing or damaged. The page must still lead to a retraction."""
    try:
        return rows_in_table(visit.project, view.feed, view.delivery)
    except SchemagateError:
        return None


ROUTES = [
    page("/deliveries/{delivery}", show),
    page("/deliveries/{delivery}/report", report),
    action("/deliveries/{delivery}/remediate", remediate),
    action("/deliveries/{delivery}/propose", propose_anew),
]
