import pytest

from schemagate_dagster.domain import approval
from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.domain.spec import Proposal, Spec, Terms


def content(**proposal):
    contract = Schema(name="sales", key=("ref",), fields=(Field(name="ref"), Field(name="note")))
    column = Proposal(**{"source": "Ref", "header": "Ref", "target": "ref"} | proposal)
    return Spec(feed="shop", terms=Terms(contract=contract), proposals=(column,))


@pytest.mark.parametrize("name", ["dana", "DANA", " dana ", "ｄａｎａ"])
def test_the_proposer_does_not_review_under_any_spelling(record, name):
    with pytest.raises(Refused, match="someone else"):
        approval.require_reviewer(record.propose("Dana"), Actor(name))


def test_the_products_own_actor_decides_nothing():
    with pytest.raises(Refused):
        approval.require_person(Actor("Schemagate"))


def test_a_person_counts_once(record):
    spec = record.propose()
    record.approve(spec, "Omar", required=2)
    with pytest.raises(Refused, match="counts once"):
        approval.require_approver(spec, content(), Actor("omar"), required=2)


def test_one_who_has_approved_may_finish_when_fewer_are_needed(record):
    spec = record.propose()
    record.approve(spec, required=2)
    approval.require_approver(spec, content(), Actor("omar"), required=1)
    assert approval.is_enough(spec, spec.approvers, required=1)


def test_a_rules_author_needs_an_approver_besides(record):
    spec = record.propose()
    record.add(ev.Edited(spec=1, digest="ruled", change="add-rule"), actor="omar")
    assert [approval.is_enough(spec, people, 1) for people in (["omar"], ["lee"])] == [False, True]


@pytest.mark.parametrize(
    ("proposal", "obstacle"),
    [
        ({"doubts": ("A model proposed it.",)}, "needs a decision"),
        ({"choices": ("day-first", "month-first"), "decided_by": "omar"}, "needs a decision"),
        ({"target": "note"}, "nothing fills the required ref"),
    ],
)
def test_an_open_question_or_an_unfilled_key_stands_in_the_way(record, proposal, obstacle):
    with pytest.raises(Refused, match=obstacle):
        approval.require_approver(record.propose(), content(**proposal), Actor("omar"), required=1)


def test_the_gate_counts_approvals_whatever_the_status_says(record):
    spec = record.propose()
    record.approve(spec, "dana")
    record.add(ev.Approved(spec=1, digest=spec.digest), ev.Switched(spec=1))
    with pytest.raises(Refused, match="not approved"):
        approval.require_gate(spec)


def test_an_approval_of_another_digest_does_not_count(record):
    spec = record.propose()
    record.add(ev.ApprovalGiven(spec=1, digest="another", required=1), actor="omar")
    assert spec.approvers == {}


def test_the_gate_opens_with_the_switch_and_closes_with_a_revocation(record):
    spec = record.propose()
    record.approve(spec)
    record.add(ev.Approved(spec=1, digest=spec.digest))
    with pytest.raises(Refused, match="switch"):
        approval.require_gate(spec)
    record.add(ev.Switched(spec=1))
    approval.require_gate(spec)
    record.add(ev.Revoked(spec=1, reason="wrong"))
    with pytest.raises(Refused, match="revoked"):
        approval.require_gate(spec)
