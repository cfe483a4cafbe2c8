import re

import pytest

from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.web.refill import refill
from schemagate_dagster.web.steps import on_site
from tests.pipeline.people.support import PASSWORD, add_user, pending
from tests.web.support import Person, hidden, words

SPEC = "/specs/1"
FORMS = """<main><form action="/a"><input type="hidden" name="kind" value="x"><input name="new"></form>
<details><form action="/a"><input type="hidden" name="kind" value="y"><input name="new"><input name="new" value="old">
<input type="checkbox" name="empty" value="0" checked><input type="checkbox" name="empty" value="1">
<select name="of"><option value="file" selected>file</option><option value="sheet">sheet</option></select>
<textarea name="reason">old</textarea><input type="password" name="pin"></form></details></main>"""


def test_the_form_that_was_sent_is_refilled_and_no_other():
    sent = {"kind": ["y"], "new": ['"><b>', ""], "empty": ["1"], "of": ["sheet"], "reason": ["<i>"], "pin": ["1234"]}
    first, second = refill(FORMS, "/a", sent, "ERROR").split("\n", 1)
    assert first == FORMS.split("\n")[0]
    assert second.startswith('<details open=""><form action="/a">ERROR')
    assert re.findall(r'name="new" value="([^"]*)"', second) == ["&quot;&gt;&lt;b&gt;", ""]
    assert re.findall(r'value="(\w+)" (?:checked|selected)', second) == ["1", "sheet"]
    assert ">&lt;i&gt;</textarea>" in second
    assert "1234" not in second
    assert refill(FORMS, "/a", sent | {"kind": ["gone"]}, "ERROR") == FORMS.replace("<main>", "<main>ERROR")


def test_values_are_not_put_beside_other_rows():
    form = '<form action="/a"><input type="hidden" name="row" value="4"><input name="cell"><input name="reason"></form>'
    page = refill(form, "/a", {"row": ["3"], "cell": ["mended"], "reason": ["Typo."]}, "")
    assert "Typo." in page
    assert "mended" not in page


@pytest.mark.parametrize(
    ("command", "text", "path"),
    [
        ("--actor NAME approve 3 --switch", "Approve spec 3", "/specs/3"),
        ("release 7 --reason TEXT --replaces 2", "Release delivery 7", "/decide?verb=release&id=7&replaces=2"),
        ("drift --feed shop --delivery 4 --remediate", "Open delivery 4", "/deliveries/4"),
        ("propose --feed shop", "Propose a spec for shop", "/feeds/shop"),
        ("backfill 3", "An operator", ""),
    ],
)
def test_a_next_step_is_a_link_or_says_who_can_take_it(command, text, path):
    step = on_site(Suggestion(command))
    assert (step.text, step.path) == (text, path)


def test_a_decision_sent_too_late_is_not_recorded_and_comes_back_after_signing_in(desk, app):
    pending(desk)
    add_user(desk, "omar", "reviewer", password=PASSWORD)
    omar = Person(app)
    omar.sign_in("omar")
    omar.headers["referer"] = f"http://localhost{SPEC}"
    form = {name: hidden(omar.get(SPEC), name) for name in ("csrf", "digest")}
    [key] = omar.cookies.values()
    app.state.site.sessions.find(key).seen = 0
    reply = omar.post(f"{SPEC}/approve", data=form | {"comment": "Checked with Dana."})
    assert "what you just sent was not recorded" in words(reply)
    reply = omar.sign_in("omar", next=hidden(reply, "next"))
    assert reply.url.path == SPEC
    assert "so it was not recorded" in words(reply)
    assert 'value="Checked with Dana."' in reply.text
    assert desk.review(1)["approvers"] == []
