"""An old spec's rules on their way into an expand spec. None changes its meaning or is lost without a decision."""

from collections.abc import Mapping, Sequence

from schemagate_dagster import values
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.rules import FILLS_FIELD, Expression, Filter, Lookup, Rule, Scale
from schemagate_dagster.domain.spec import Proposal, Spec
from schemagate_dagster.engine import identifier


def following(rule: Rule, renames: Mapping[str, str]) -> Rule:
    """The rule with the new names of its columns, and otherwise as it was written."""
    by_key = {header_key(old): new for old, new in renames.items()}
    if isinstance(rule, Lookup):
        return rule.but(column=by_key.get(header_key(rule.column), rule.column))
    if not renames or not isinstance(rule, Expression | Filter):
        return rule
    from sqlglot import exp

    from schemagate_dagster.values import syntax

    sql = rule.sql
    names = [column.this for column in syntax.parse(sql).find_all(exp.Column)]
    for name in sorted(names, key=lambda name: -name.meta["start"]):
        if new := by_key.get(header_key(name.name)):
            sql = sql[: name.meta["start"]] + identifier(new) + sql[name.meta["end"] + 1 :]
    return rule.but(sql=sql)


def finds_its_columns(rule: Rule, profile: Profile) -> bool:
    return all(map(profile.column, values.columns_used(rule)))


def questioned(spec: Spec, old: Spec, renames: Mapping[str, str], lost: Sequence[Rule]) -> Spec:
    """Asks for a decision where a rule reads another column than before, or is gone."""
    read = {header_key(name) for rule in spec.rules for name in values.columns_used(rule)}
    doubts = [
        (new, f"It seems to be the former '{was}', so the rules now read it.")
        for was, new in renames.items()
        if header_key(new) in read
    ]
    for rule in lost:
        # Only columns are decided on, so the first one carries a question about the whole row.
        if isinstance(rule, Filter):
            doubts.append(
                (spec.proposals[0].source, f"The filter {rule.sql} is gone: the rows it left out would load.")
            )
    return doubted(reopened(spec, old), doubts)


def reopened(spec: Spec, old: Spec) -> Spec:
    """A rule that was written for one input needs a decision when its field gets another."""
    doubts = []
    for rule in spec.rules:
        if isinstance(rule, (Filter, *FILLS_FIELD)) or rule.field not in spec.filled:
            continue
        is_older = any(each.kind == rule.kind for each in old.rules_of(rule.field))
        if is_older and _input(spec, rule.field) != _input(old, rule.field):
            read = set(map(header_key, values.inputs_of(spec, rule.field)))
            carrier = next((p for p in spec.proposals if header_key(p.source) in read), spec.proposals[0])
            if isinstance(rule, Scale):
                doubt = f"A rule still multiplies {rule.field} by {rule.factor:f}. Is its unit the same?"
            else:
                doubt = f"The {rule.kind} rule of {rule.field} was written for another column. Does it still hold?"
            doubts.append((carrier.source, doubt))
    return doubted(spec, doubts)


def _input(spec: Spec, field: str) -> list[Rule] | list[str]:
    fillers: list[Rule] = [rule for rule in spec.rules_of(field) if isinstance(rule, FILLS_FIELD)]
    return fillers or [header_key(name) for name in values.inputs_of(spec, field)]


def doubted(spec: Spec, doubts: Sequence[tuple[str, str]]) -> Spec:
    """Each doubt comes with the name of the column that needs a decision for it."""
    by_column: dict[str, list[str]] = {}
    for column, doubt in doubts:
        by_column.setdefault(header_key(column), []).append(doubt)
    return spec.but(proposals=tuple(_asked(p, by_column.get(header_key(p.source), [])) for p in spec.proposals))


def _asked(proposal: Proposal, doubts: list[str]) -> Proposal:
    if not doubts:
        return proposal
    if proposal.decided_by:
        proposal = proposal.but(doubts=(), doubts_its_unit=False, decided_by=None)
    return proposal.but(doubts=tuple(dict.fromkeys((*proposal.doubts, *doubts))))
