import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.rules import ValueMap
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.domain.spec import Proposal, Tier
from schemagate_dagster.matching import Answer, Guess, Knowledge, Question, extension_name, propose
from schemagate_dagster.matching.chain import Chain
from tests.matching.support import DATES, INVOICE, MONEY, invoice_file, schema, table, targets

FACTS = Settings(provider="none")


def test_names_aliases_and_synonyms_need_no_decision():
    matched = propose(invoice_file("Our Ref.", "Bill Dt", "Colour", "netAmount (USD)"), INVOICE, FACTS)
    assert [(p.target, p.tier, p.confidence) for p in matched.proposals] == [
        ("invoice_number", Tier.DICTIONARY, 0.9),
        ("invoice_date", Tier.SYNONYM, 0.85),
        (None, Tier.NONE, 0),
        ("net_amount", Tier.EXACT, 0.95),
    ]
    assert matched.proposals[2].extension == "ext_colour"
    assert not any(p.needs_decision for p in matched.proposals)


def test_a_bracket_that_is_no_unit_is_part_of_the_name():
    assert targets(propose(invoice_file("a", "b", "c", "Net amount (prior)"), INVOICE, FACTS))[3] is None


@pytest.mark.parametrize("header", ["Net amount (EUR)", "Net amount £", "Net amount ($000)"])
def test_another_unit_in_the_header_needs_a_decision(header):
    proposal = propose(invoice_file("a", "b", "c", header), INVOICE, Settings()).proposals[3]
    assert proposal.target == "net_amount"
    assert any("unit" in doubt for doubt in proposal.doubts)


@pytest.mark.parametrize(
    ("unit", "cells", "doubted"),
    [
        ("percent", ["0.2", "0.05"], True),
        ("percent", ["0.2%", "0.05%"], False),
        ("percent", ["20", "0.5"], False),
        ("fraction", ["20", "5"], True),
        ("fraction", ["20%", "5%"], False),
    ],
)
def test_a_share_on_the_other_scale_needs_a_decision(unit, cells, doubted):
    rates = schema({"name": "id"}, {"name": "rate", "type": "number", "unit": unit})
    proposal = propose(table(("id", ["a", "b"]), ("rate", cells)), rates, FACTS).proposals[1]
    assert (proposal.target, proposal.doubts_its_unit) == ("rate", doubted)


def test_values_veto_a_name_and_that_needs_a_decision():
    proposal = propose(invoice_file("a", "b", "Invoice Date", "d"), INVOICE, FACTS).proposals[2]
    assert (proposal.target, proposal.extension, proposal.needs_decision) == (None, "ext_invoice_date", True)


def test_a_partial_fit_costs_confidence_and_an_empty_column_fits():
    profile = table(("Net amount", [*MONEY, "soon"]), ("Due date", []), ("Invoice date", [*DATES, DATES[0]]))
    partial, empty, _ = propose(profile, INVOICE, FACTS).proposals
    assert (partial.confidence, partial.needs_decision) == (0.8, True)
    assert (empty.confidence, empty.needs_decision) == (0.95, False)


def test_the_stronger_match_wins_a_field_without_a_question():
    matched = propose(invoice_file("Our ref", "b", "Invoice number", "d"), INVOICE, FACTS)
    assert targets(matched) == [None, None, "invoice_number", None]
    assert not any(p.needs_decision for p in matched.proposals)


def test_a_repeated_header_is_a_tie():
    first, second = propose(table(("Net amount", MONEY), ("Net amount", MONEY[::-1])), INVOICE, FACTS).proposals
    assert (first.target, first.needs_decision, second.extension) == ("net_amount", True, "ext_net_amount")


def test_carried_proposals_keep_their_targets_and_extension_names():
    carried = {
        "a": Proposal(source="a", header="a", target="supplier", tier=Tier.HUMAN),
        "b": Proposal(source="b", header="b", extension="ext_d"),
    }
    a, b, supplier, d = propose(invoice_file("a", "b", "Supplier", "d"), INVOICE, FACTS, Knowledge(), carried).proposals
    assert (a, b, supplier.target, d.extension) == (carried["a"], carried["b"], None, "ext_d_2")


def test_a_schema_can_drop_extensions():
    matched = propose(invoice_file("a", "b", "c", "d"), INVOICE.but(extensions="drop"), FACTS)
    assert [p.extension for p in matched.proposals] == [None] * 4


@given(st.lists(st.text(max_size=90) | st.sampled_from(["x" * 80, "Größe", "GRÖSSE"]), max_size=8))
@settings(derandomize=True, deadline=None, max_examples=50)
def test_extension_names_are_short_plain_and_distinct(headers):
    names = []
    for header in headers:
        names.append(extension_name(header, [name.upper() for name in names]))
    assert len(set(names)) == len(headers)
    assert all(n.startswith("ext_") and n.isascii() and n.isidentifier() and len(n) <= 63 for n in names)


def test_a_value_map_saves_a_column_from_the_veto_and_needs_a_decision():
    contract = schema({"name": "status", "allowed_values": ["open", "paid", "cancelled"]})
    profile = table(("Status", ["OPEN", "bezahlt", "Canc.", "unpaid", "paid"]), ("Day", [*DATES, *DATES[:2]]))
    matched = propose(profile, contract, FACTS)
    assert matched.rules == (
        ValueMap(field="status", values={"OPEN": "open", "bezahlt": "paid", "Canc.": "cancelled"}),
    )
    assert (matched.proposals[0].target, matched.proposals[0].needs_decision) == ("status", True)
    assert "bezahlt" not in matched.proposals[0].model_dump_json()


def test_a_value_that_could_mean_two_things_is_not_mapped():
    contract = schema({"name": "status", "allowed_values": ["paid", "pending", "A+"]})
    assert propose(table(("Status", ["P", "A-", "paid"]), ("Day", DATES)), contract, FACTS).rules == ()


@dataclass
class Scripted:
    guesses: list[Guess]

    def answer(self, question: Question) -> Answer:
        return Answer(self.guesses, "scripted")


HEADERS = ["Our ref", "Bill date", "Supplier", "net amount", "Due date", "Invoice number", "x", "y", "z"]
GUESSES = st.builds(
    Guess, st.sampled_from(HEADERS), st.sampled_from([*INVOICE.by_name, None, "made up"]), st.floats() | st.floats(0, 1)
)


@given(st.permutations(HEADERS), st.lists(GUESSES, max_size=12))
@settings(derandomize=True, deadline=None, max_examples=200)
def test_no_model_reply_outranks_a_fact(headers, guesses):
    profile = invoice_file(*headers[:4])
    chain = Chain(profile, INVOICE, Settings(), {})
    chain.apply_facts()
    chain.ask(Scripted(guesses), Knowledge())
    matched = chain.finish()
    for fact, proposal in zip(propose(profile, INVOICE, FACTS).proposals, matched.proposals, strict=True):
        if fact.target:
            assert proposal == fact
        elif proposal.target:
            assert (proposal.tier, proposal.needs_decision) == (Tier.MODEL, True)
            assert 0 <= proposal.confidence <= 0.75
        assert proposal.needs_decision or not fact.needs_decision
    mapped = list(filter(None, targets(matched)))
    assert len(mapped) == len(set(mapped) & set(INVOICE.by_name))


def test_a_sure_model_is_capped_and_its_claim_is_recorded():
    proposal = propose(invoice_file("a", "b", "Supplier title", "d"), INVOICE, Settings(provider="fake")).proposals[2]
    assert (proposal.confidence, proposal.model.raw_confidence, proposal.needs_decision) == (0.75, 1, True)


def test_an_unknown_provider_is_an_error_that_lists_the_known():
    with pytest.raises(Invalid, match="heuristic, embedding"):
        propose(invoice_file("a", "b", "c", "d"), INVOICE, Settings(provider="oracle"))


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, schemagate_dagster.matching; print({'anthropic', 'openai', 'numpy', 'pandas'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"
