"""A delivery: what was found in it, its rows, and what can be done about it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.responses import Response

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.decisions import bulk, resolve
from schemagate_dagster.pipeline.steps import propose, staging
from schemagate_dagster.pipeline.steps.receive import Placement
from schemagate_dagster.pipeline.views import samples
from schemagate_dagster.pipeline.views.consequences import consequences
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view
from schemagate_dagster.pipeline.views.sender_report import write_report
from schemagate_dagster.web.evidence import Evidence
from schemagate_dagster.web.story import told
from schemagate_dagster.web.visit import Visit, action, page

_GOOD_ROWS, _BAD_ROWS = 8, 50
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def show(visit: Visit) -> Response:
    project, view = visit.project, _view(visit)
    feed, number, verdict = view.feed, view.delivery.number, view.verdict
    evidence, profile = Evidence(project, view), staging.shown(project, feed, view.delivery)
    spec = feed.spec(verdict.spec) if verdict else None
    for_shape = verdict is not None and verdict.severity is Severity.SHAPE
    open_specs = feed.open_specs()
    own = [each for each in open_specs if each.proposed.delivery == number]
    kept = None if view.delivery.purged else verdict
    entries = project.log.search(50, stream=feed_stream(feed.name), entity_type="delivery", entity_id=number)
    return visit.render(
        "delivery",
        view=view,
        here=f"/deliveries/{number}",
        spec=spec,
        layout=profile.layout if profile else None,
        for_shape=for_shape,
        remedy=next(reversed(own or ([] if feed.active else open_specs)), None),
        findings=list(evidence.illustrated()),
        layout_change=evidence.layout_change() if for_shape else None,
        outlines=evidence.outlines() if profile else [],
        good=samples.good_rows(project, kept, project.spec(spec), _GOOD_ROWS) if kept and spec else None,
        bad=samples.bad_rows(project, view, _BAD_ROWS) if kept else None,
        skipped=samples.skipped_rows(project, kept) if kept else [],
        consequences=consequences(project, feed, number),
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


def release(visit: Visit) -> Response:
    view, period = _view(visit), visit.period("as_of")
    number, part = view.delivery.number, visit.text("part") == "yes"
    with visit.project.journal(view.feed.name):
        verdict = _view(visit).verdict
        if verdict and verdict.report != visit.text("report"):
            raise Refused("The findings have changed since you saw them, so nothing was done. Look at them again.")
        placement = Placement(period, visit.number("replaces") if visit.text("replaces") else None)
        resolve.release(visit.project, visit.actor, number, visit.reason(), placement, part)
    return _back(visit, f"Released: {counted(verdict.counts.loaded if verdict else 0, 'row')} loaded.")


def dismiss(visit: Visit) -> Response:
    bulk.dismiss(visit.project, visit.actor, _view(visit).delivery.number, visit.reason())
    return _back(visit, "Dismissed. The file stays in the archive, and will not load.")


def retract(visit: Visit) -> Response:
    resolve.retract(visit.project, visit.actor, _view(visit).delivery.number, visit.reason())
    return _back(visit, "Retracted. Its rows have left the table, and any that they replaced are back.")


def restore(visit: Visit) -> Response:
    number, part = _view(visit).delivery.number, visit.text("part") == "yes"
    replaces = visit.number("replaces") if visit.text("replaces") else None
    delivery = resolve.restore(visit.project, visit.actor, number, visit.reason(), replaces, part)
    return _back(visit, "Restored. Its rows are in the table again." if delivery.is_live else "Restored.")


def _view(visit: Visit) -> DeliveryView:
    number = visit.number("delivery")
    return delivery_view(visit.project, visit.state(visit.project.feed_of_delivery(number)), number)


def _back(visit: Visit, text: str) -> Response:
    return visit.done(f"/deliveries/{visit.number('delivery')}", text)


ROUTES = [
    page("/deliveries/{delivery}", show),
    page("/deliveries/{delivery}/report", report),
    *(action(f"/deliveries/{{delivery}}/{s.__name__}", s) for s in (remediate, release, dismiss, retract, restore)),
]
