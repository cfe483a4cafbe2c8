"""One of the table's fields: what fills it, its value map and its other rules."""

import json
from typing import Any

import pydantic
from starlette.responses import Response

from schemagate_dagster.domain import rules
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.changes import describe_rule
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.references import UNKNOWN_REFERENCE
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.state import SpecStatus
from schemagate_dagster.pipeline.decisions import review
from schemagate_dagster.pipeline.decisions.screened import as_seen
from schemagate_dagster.pipeline.steps.propose import propose
from schemagate_dagster.pipeline.views.specs import SpecView
from schemagate_dagster.web.mapping import Mapping
from schemagate_dagster.web.pages.spec import context, view_of
from schemagate_dagster.web.visit import Visit, action, page

_MOST_VALUES = 100
"""Lines in the form of a value map. Any other value can be typed."""
_INPUTS = {
    "constant": ("field", "value"),
    "from-name": ("field", "of", "pattern"),
    "scale": ("field", "factor"),
    "fill-down": ("field",),
    "expression": ("field", "sql"),
    "lookup": ("field", "column", "by"),
    "filter": ("sql",),
    "reshape": ("field",),
}


def show(visit: Visit) -> Response:
    view = view_of(visit)
    mapping = Mapping(visit, view, samples=10)
    target = next((target for target in mapping.targets.values() if target.at == visit.number("field")), None)
    if target is None:
        raise NotFound(f"Spec {view.state.number} has no such field.")
    column = next((column for column in mapping.columns if column.target is target), None)
    replaced = next((rule.values for rule in target.rules if isinstance(rule, rules.ValueMap)), {})
    seen = []
    if column and column.profile and not column.is_masked:  # a masked value is no value to replace
        seen = list(dict.fromkeys([*column.unknown, *column.profile.top, *column.profile.samples]))
    return visit.render(
        "field",
        **context(visit, view, mapping),
        target=target,
        column=column,
        replaced=replaced,
        **_lookup(visit, view, mapping, target.field),
        values=list(dict.fromkeys([*replaced, *seen[:_MOST_VALUES]])),
        current={rule.kind: rule for rule in target.rules},
    )


def _lookup(visit: Visit, view: SpecView, mapping: Mapping, field: Field) -> dict[str, Any]:
    """What the form of a lookup rule offers."""
    if not field.reference:
        return {}
    rule = next((rule for rule in view.spec.rules_of(field.name) if isinstance(rule, rules.Lookup)), None)
    findings: tuple[Finding, ...] = ()
    if rule and not mapping.problem:
        findings = visit.site.previews.trial(visit.project, view.spec.answered(), view.delivery).findings
    unknown = [finding for finding in findings if (finding.kind, finding.field) == (UNKNOWN_REFERENCE, field.name)]
    unmatched = [example.value for finding in unknown for example in finding.examples if example.value]
    if rule and view.mask.hides(rule.column, field.name):
        unmatched = []
    return {
        "master_fields": list(visit.project.files.schema(field.reference[0]).by_name),
        "spellings": list(dict.fromkeys([*(rule.spellings if rule else ()), *unmatched])),
        "hints": [f"{finding.summary} {finding.cause}" for finding in unknown],
    }


def add_rule(visit: Visit) -> Response:
    kind = visit.text("kind")
    given: dict[str, object] = {name: visit.text(name) for name in _INPUTS.get(kind, ()) if visit.text(name)}
    if kind == "reshape":
        given["steps"] = visit.texts("step") or None
    if kind == "lookup":
        pairs = zip(visit.texts("spelling"), visit.texts("meant"), strict=False)
        given["spellings"] = {text.strip(): meant.strip() for text, meant in pairs if meant.strip()}
    try:
        rule: rules.Rule = pydantic.TypeAdapter(rules.Rule).validate_python({"kind": kind, **given})
    except pydantic.ValidationError as error:
        part = (error.errors()[0]["loc"] or ["kind"])[-1]
        if part == "factor":
            raise Invalid(
                f"“{visit.text('factor')}” is not a factor. Write it with a decimal point, and without commas, spaces "
                "or other signs: 0.01 for a hundredth, 1000 for a thousand."
            ) from None
        raise Invalid(f"The rule's {part} is missing, or is not of the kind that it takes.") from None
    return _add(visit, view_of(visit), rule)


def save_map(visit: Visit) -> Response:
    view, field, emptied = view_of(visit), visit.text("field"), set(visit.texts("empty"))
    try:
        # As JSON, because a browser would change the line breaks in a value.
        olds = [*(str(json.loads(old)) for old in visit.texts("old")), visit.text("other")]
        pairs = list(enumerate(zip(olds, map(str.strip, visit.texts("new")), strict=True)))
    except ValueError:
        raise Invalid("That is not a value map. Open the page again.") from None
    values = {
        old: None if str(at) in emptied else new for at, (old, new) in pairs if old and (new or str(at) in emptied)
    }
    if values:
        return _add(visit, view, rules.ValueMap(field=field, values=values))
    for position, rule in enumerate(view.spec.rules, 1):
        if isinstance(rule, rules.ValueMap) and rule.field == field:
            return _remove(visit, view, position)
    raise Invalid("Fill in what at least one value becomes.")


def map_for_delivery(visit: Visit) -> Response:
    """From a file with values that a field does not know, to that field in a spec that is proposed from the file."""
    project, number, field = visit.project, visit.number("delivery"), visit.text("field")
    feed = visit.state(project.feed_of_delivery(number))
    visit.require(feed.name, "reviewer", "operator")
    if field not in project.files.config(feed.name).schema.by_name:
        raise NotFound(f"The schema of {feed.name} has no field “{field}”.")
    pending = (spec for spec in feed.open_specs() if spec.status is SpecStatus.PENDING)
    spec = next((spec for spec in pending if spec.proposed.delivery == number), None)
    spec = spec or propose(project, SYSTEM, feed.name, number, force=True)
    fields = list(project.spec(spec).contract.by_name)
    place = f"/fields/{fields.index(field)}" if field in fields else ""
    return visit.done(f"/specs/{spec.number}{place}", f"Say what the values of {field} mean, in spec {spec.number}.")


def remove_rule(visit: Visit) -> Response:
    return _remove(visit, view_of(visit), visit.number("position"))


def _add(visit: Visit, view: SpecView, rule: rules.Rule) -> Response:
    number = view.state.number
    with as_seen(visit.project, number, visit.text("digest")):
        review.add_rule(visit.project, visit.actor, number, rule)
    place = "#rules"
    if not isinstance(rule, rules.Filter):
        place = f"/fields/{list(view.spec.contract.by_name).index(rule.field)}"
    return visit.done(f"/specs/{number}{place}", f"Saved: {describe_rule(rule)}")


def _remove(visit: Visit, view: SpecView, position: int) -> Response:
    with as_seen(visit.project, view.state.number, visit.text("digest")) as state:
        review.remove_rule(visit.project, visit.actor, state.number, position)
    return visit.done(f"/specs/{state.number}#rules", "The rule is removed.")


ROUTES = [
    page("/specs/{spec}/fields/{field}", show),
    action("/specs/{spec}/rules", add_rule),
    action("/specs/{spec}/rules/map", save_map),
    action("/deliveries/{delivery}/map", map_for_delivery),
    action("/specs/{spec}/rules/remove", remove_rule),
]
