"""An old spec's rules on their way into an expand spec. None changes its meaning or is lost without a decision."""

from collections.abc import Mapping, Sequence

from schemagate_dagster import values
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.rules import Expression, Filter, Rule, Scale
from schemagate_dagster.domain.spec import Proposal, Spec
from schemagate_dagster.engine import identifier


def following(rule: Rule, renames: Mapping[str, str]) -> Rule:
    """The rule with the new names of its columns, and otherwise as it was written."""
    if not renames or not isinstance(rule, Expression | Filter):
        return rule
    from sqlglot import exp

    from schemagate_dagster.values import syntax

    by_key, sql = {header_key(old): new for old, new in renames.items()}, rule.sql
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
    for rule in spec.rules:
        if isinstance(rule, Scale) and (now := spec.mapped.get(rule.field)):
            was = old.mapped.get(rule.field)
            if not was or header_key(was.source) != header_key(now.source):
                doubts.append((now.source, f"A rule still multiplies it by {rule.factor:f}. Is its unit the same?"))
    for rule in lost:
        # Only columns are decided on, so the first one carries a question about the whole row.
        if isinstance(rule, Filter):
            doubts.append(
                (spec.proposals[0].source, f"The filter {rule.sql} is gone: the rows it left out would load.")
            )
    return spec.but(proposals=tuple(_asked(p, [text for on, text in doubts if on == p.source]) for p in spec.proposals))


def _asked(proposal: Proposal, doubts: list[str]) -> Proposal:
    if not doubts:
        return proposal
    still_open = () if proposal.decided_by else proposal.doubts
    return proposal.but(doubts=(*still_open, *doubts), decided_by=None)
