"""What a spec's page says is what happens, and nothing that a reviewer typed is lost."""

import re

import pytest

from tests.pipeline.people.support import pending
from tests.support import sales
from tests.web.support import hidden, words

SPEC = "/specs/1"


def test_a_spec_that_would_load_no_row_is_not_called_ready(desk, omar):
    pending(desk)
    assert "Ready for approval" in words(omar.get(SPEC))
    page = words(omar.send_form(SPEC, f"{SPEC}/rules", kind="filter", sql="\"Ref\" = 'none'"))
    assert "No row would load" in page
    assert "Ready for approval" not in page
    assert "No row of jan.csv would load" in desk.ok("review", "--spec", 1).out


@pytest.mark.parametrize(("load", "rows"), [("upsert", 3), ("append", 4), ("period", 4), ("snapshot", 2)])
def test_a_switch_does_what_was_forecast_and_the_forecast_leaves_no_trace(desk, omar, load, rows):
    def archived():
        return set((desk.root / ".schemagate" / "archive").rglob("*"))

    desk.configure(load=load)
    desk.onboard("s_2026-01.csv", sales(("a", 1), ("b", 2)))
    omar.upload(
        "s_2026-02.csv", sales("b,Alder,3,2026-02-15", "c,Alder,4,2026-02-15", header="Ref,Client,Amount,Sold On")
    )
    desk.approve(2)
    before = archived()
    forecast = words(omar.get("/specs/2"))
    assert archived() == before
    report = words(omar.send_form("/specs/2", "/specs/2/switch"))
    assert "It would load 2 rows into sales, from 's_2026-02.csv'." in forecast
    assert "Loaded 2 rows into sales, from 's_2026-02.csv'." in report
    assert ("The rows of 's_2026-01.csv' would leave the table." in forecast) == (load == "snapshot")
    assert ("The rows of 's_2026-01.csv' left the table." in report) == (load == "snapshot")
    assert len(desk.rows()) == rows


def test_a_stale_approval_says_who_changed_what_and_the_spec_shows_why(desk, omar):
    pending(desk)
    seen = hidden(omar.get(SPEC), "digest")
    desk.ok("demote", 2, "--reason", "Not the customer.", actor="lee")
    refused = words(omar.send_form(SPEC, f"{SPEC}/approve", digest=seen))
    assert "nothing was recorded. lee gave no field to 'Customer'." in refused
    omar.send_form(SPEC, f"{SPEC}/approve", comment="Checked with Dana.")
    history = words(omar.get(SPEC)).partition("Decisions and comments")[2]
    assert re.search("omar approved it .*Checked with Dana.*lee .*Not the customer", history)


def test_unknown_values_lead_to_a_map_that_survives_a_typo(desk, omar):
    desk.edit_schema("name: customer", "name: customer, allowed_values: [Alder, Birch]")
    desk.onboard("s_2026-01.csv", sales("a,Alder,1,2026-01-15"))
    held = omar.upload("s_2026-02.csv", sales("b,A.,1,2026-02-15", "c,B.,2,2026-02-15"))
    assert "Map the values of customer" in words(held)
    field = omar.send_form("/deliveries/2", "/deliveries/2/map", field="customer")
    assert field.url.path == "/specs/2/fields/1"
    assert "Map these values" in words(omar.get("/specs/2"))

    omar.headers["referer"] = str(field.url)
    form = {"kind": "map", "field": "customer", "old": ['"A."', '"B."']}
    refused = omar.send_form(field.url, "/specs/2/rules/map", new=["Alder", "Brich", ""], **form)
    assert 'id="refused"' in refused.text
    assert re.findall(r'name="new"[^>]* value="(\w+)"', refused.text) == ["Alder", "Brich"]
    omar.send_form(field.url, "/specs/2/rules/map", new=["Alder", "Birch", ""], **form)
    assert "It would load 2 rows" in words(omar.get("/specs/2"))


def test_a_factor_with_a_comma_is_told_how_to_be_written(desk, omar):
    pending(desk)
    reply = omar.send_form(SPEC, f"{SPEC}/rules", kind="scale", field="amount", factor="0,01")
    assert "“0,01” is not a factor. Write it with a decimal point" in words(reply)
