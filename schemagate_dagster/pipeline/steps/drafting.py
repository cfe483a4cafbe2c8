"""What a new spec says: the decisions that carry over, the renames, and the matcher's proposals for the rest."""

import re
from dataclasses import replace

from schemagate_dagster import drift, matching, values
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import Reading, header_key
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.rules import FILLS_FIELD, Filter, Rule
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import Proposal, Spec, Terms, Tier
from schemagate_dagster.domain.state import Delivery, FeedState, SpecState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import baseline, carrying, gaps, inheriting, meaning, staging
from schemagate_dagster.pipeline.steps.asking import Asking
from schemagate_dagster.pipeline.steps.baseline import previous_profile
from schemagate_dagster.pipeline.steps.learning import knowledge

_SAMPLES = re.compile(", as in '.*", re.DOTALL)


def draft(project: Project, actor: Actor, state: FeedState, delivery: Delivery, base: SpecState | None) -> Spec:
    config = project.files.config(state.name)
    values.check_schema(config.schema)
    if base:
        inheriting.reading_of(project, actor, state.name, base)
    old = project.spec(base) if base else None
    options = config.feed.reading
    if old and old.terms.reading == options:
        options = old.reading.options
    asking = Asking(project, actor, state.name, delivery.number, config.schema, old, baseline.answers(project, state))
    profile, notes = asking.start(options).profile, []
    if not old and config.feed.propose_unpivot and _calls_for_unpivot(project, profile, config.schema):
        asking = replace(asking, questions={})
        profile = asking.start(options.but(unpivot=profile.layout.cross_tab)).profile
        notes.append("The headers are periods, so each cell becomes a row. To keep them: propose_unpivot: false.")
    spec = _mapped(project, state, delivery, base, config.terms, profile)
    spec = _with_reading(spec.but(notes=(*notes, *spec.notes)), asking, profile)
    renames = _renames(project, state, delivery, base, profile)
    spec = _guarded(project, state, spec, profile)
    return meaning.asked(spec, old, renames, staging.required(project, delivery, spec.reading), delivery)


def answered(project: Project, actor: Actor, state: FeedState, pending: SpecState, question: Question) -> Spec:
    """The pending spec as the answer makes it. The decisions on its columns stay, unless the table is another."""
    spec, delivery = project.spec(pending), state.delivery(pending.proposed.delivery)
    questions = {each.key: each for each in spec.questions}
    if question.is_about_values or questions[question.key].chosen == question.chosen:
        return spec.but(questions=tuple((questions | {question.key: question}).values()))
    base = state.spec(pending.proposed.based_on) if pending.proposed.based_on else None
    answers = {key: each for key, each in (questions | {question.key: question}).items() if each.answered_by}
    schema = _described(project, state, spec)
    asking = Asking(project, actor, state.name, delivery.number, schema, project.spec(base) if base else None, answers)
    profile = asking.start(spec.reading.options).profile
    before: Spec | None = spec
    renames: dict[str, str] = {}
    if question.kind == "encoding" and len(profile.columns) == len(spec.proposals):
        renames = {p.source: column.name for p, column in zip(spec.proposals, profile.columns, strict=True)}
        pairs = zip(spec.proposals, profile.columns, strict=True)
        spec = spec.but(
            proposals=tuple(p.but(source=column.name, header=column.header) for p, column in pairs),
            rules=tuple(carrying.following(rule, renames) for rule in spec.rules),
        )
    if [proposal.source for proposal in spec.proposals] != [column.name for column in profile.columns]:
        spec = _mapped(project, state, delivery, base, spec.terms, profile)
        before, renames = asking.old, _renames(project, state, delivery, base, profile)
    else:
        spec = spec.but(proposals=tuple(_settled(p, spec.contract, profile, spec) for p in spec.proposals))
    spec = _with_reading(spec, asking, profile)
    return meaning.asked(spec, before, renames, staging.required(project, delivery, spec.reading), delivery)


def _renames(
    project: Project, state: FeedState, delivery: Delivery, base: SpecState | None, profile: Profile
) -> dict[str, str]:
    if base is None:
        return {}
    previous = previous_profile(project, state, delivery, base)
    return {rename.old: rename.new for rename in drift.find_renames(project.spec(base), profile, previous)}


def _guarded(project: Project, state: FeedState, spec: Spec, profile: Profile) -> Spec:
    """No column that is masked, or that looks personal, is published as an extension without a decision."""
    mask, proposals = project.mask(state, spec), []
    for proposal in spec.proposals:
        column, doubts = profile.column(proposal.source), list(proposal.doubts)
        if column and proposal.extension and not proposal.decided_by:
            held = matching.personal_data(column) or (mask.hides_column(column.name) and "sensitive values")
            if held:
                doubts.append(f"It may hold {held}, and would be published as {proposal.extension}. Keep or drop it.")
        # A spec is kept for ever, so its doubts lose their samples.
        proposals.append(proposal.but(doubts=tuple(dict.fromkeys(_SAMPLES.sub(".", doubt) for doubt in doubts))))
    return spec.but(proposals=tuple(proposals))


def _described(project: Project, state: FeedState, spec: Spec) -> Schema:
    """The spec's contract with its aliases and descriptions, if the YAML still says the same."""
    schema = project.files.config(state.name).schema
    return schema if schema.contract() == spec.contract else spec.contract


def _with_reading(spec: Spec, asking: Asking, profile: Profile) -> Spec:
    if spec.depends_on_code_page(profile.layout):
        asking.ask_code_page(profile.layout)
        asking.settle()
    return spec.but(reading=asking.reading, questions=tuple(asking.questions.values()))


def _mapped(
    project: Project, state: FeedState, delivery: Delivery, base: SpecState | None, terms: Terms, profile: Profile
) -> Spec:
    """A spec with its proposals and rules, and as yet no reading."""
    feed, old = project.files.feed(state.name), project.spec(base) if base else None
    spec = Spec(feed=state.name, terms=terms, reading=Reading.of(terms.reading), proposals=())
    schema = _described(project, state, spec)
    notes: list[str] = []
    carried: dict[str, Proposal] = {}
    renames = _renames(project, state, delivery, base, profile)
    previous = previous_profile(project, state, delivery, base) if base else None
    if old:
        carried = _carried(project, old, schema, profile, previous, feed.strict)
    rules = [rule for rule in old.rules if isinstance(rule, Filter) or rule.field in schema.by_name] if old else []
    rules = [carrying.following(rule, renames) for rule in rules]
    ruled = {r.field for r in rules if isinstance(r, FILLS_FIELD) and carrying.finds_its_columns(r, profile)}
    open_schema = schema.but(fields=tuple(field for field in schema.fields if field.name not in ruled))
    open_schema = open_schema.but(sensitive=bool(project.mask(state)))  # so that no model is sent a cell
    with project.working(f"Matching {delivery.file}"):
        matched = matching.propose(profile, open_schema, project.settings, knowledge(project, state, schema), carried)
    proposals = gaps.under_no_heading(spec.but(proposals=matched.proposals), profile).proposals
    spec = spec.but(proposals=tuple(_settled(p, terms.contract, profile, old) for p in proposals))
    for proposed in matched.rules:
        rules = list(matching.with_value_map(rules, proposed))
    for rule in rules:
        if problem := _problem(rule, spec, profile):
            notes.append(f"The {rule.kind} rule was not carried over: {problem}")
        else:
            spec = spec.but(rules=(*spec.rules, rule))
    if old:
        spec = carrying.questioned(spec, old, renames, [rule for rule in rules if rule not in spec.rules])
    return gaps.questioned(spec, schema, profile, old, previous).but(notes=(*notes, *matched.notes))


def _problem(rule: Rule, spec: Spec, profile: Profile) -> str | None:
    try:
        values.check_rule(rule, spec, profile.layout)
    except Invalid as error:
        return str(error)
    return None


def _calls_for_unpivot(project: Project, profile: Profile, schema: Schema) -> bool:
    """The schema names none of the periods, and has fields left for a period and a number."""
    if not (cross_tab := profile.layout.cross_tab):
        return False
    named = [p for p in matching.propose(profile, schema, project.settings.but(provider="none")).proposals if p.target]
    left = [field for field in schema.fields if field.name not in {proposal.target for proposal in named}]
    has_room = len(left) > 1 and any(field.type in ("integer", "number") for field in left)
    return has_room and all(proposal.source in cross_tab.keep for proposal in named)


def _carried(
    project: Project, old: Spec, schema: Schema, profile: Profile, previous: Profile | None, strict: bool
) -> dict[str, Proposal]:
    """By column name: the old spec's proposals that still apply, and those that follow a renamed column."""
    findings = drift.compare_shape(old, profile, previous, strict)
    changes = {f.column: f.summary for f in findings if f.severity is Severity.SHAPE}
    renames = {rename.old: rename for rename in drift.find_renames(old, profile, previous)}
    kept = {p.target for p in old.proposals if profile.column(p.source) or p.source in renames}
    vacancies = set(schema.by_name) - kept - (set(old.contract.by_name) - set(old.mapped))
    carried = {}
    for proposal in old.proposals:
        rename = renames.get(proposal.source)
        column = profile.column(rename.new if rename else proposal.source)
        if column is None or (proposal.target and proposal.target not in schema.by_name):
            continue
        if not proposal.target and not proposal.decided_by and (vacancies or schema.extensions == "drop"):
            continue  # it may suit a field that is new, or that has lost its column
        units = matching.unit_doubts(column, schema.by_name[proposal.target], profile.layout) if proposal.target else ()
        if rename and proposal.target:
            proposal = Proposal(
                source=column.name,
                header=column.header,
                target=proposal.target,
                tier=Tier.RENAME,
                confidence=min(rename.score, project.settings.confidence.model_cap),
                resolver="rename",
                rationale=rename.rationale,
                doubts=(f"It seems to be the former '{proposal.header}'.", *units),
                doubts_its_unit=bool(units),
            )
        elif proposal.source in changes and proposal.target:
            proposal = proposal.but(
                doubts=(changes[proposal.source], *units), doubts_its_unit=bool(units), decided_by=None
            )
        carried[column.name] = proposal.but(source=column.name, header=column.header)
    return carried


def _settled(proposal: Proposal, contract: Schema, profile: Profile, old: Spec | None) -> Proposal:
    settled = values.settle(proposal, contract, profile, old)
    before = old.mapped.get(proposal.target or "") if old else None
    if before and header_key(before.source) == header_key(proposal.source) and not (settled.read_as or settled.choices):
        return settled.but(read_as=before.read_as)  # an answer stays, although this file does not need it
    return settled
