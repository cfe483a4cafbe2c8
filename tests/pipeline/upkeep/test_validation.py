import shutil
import subprocess

import pytest

from tests.support import sales

NEW_FIELD = "fields:\n", "fields:\n  - {name: region}\n"
NEW_TYPE = "type: date", "type: integer"


def test_every_fault_is_listed_with_its_file(desk):
    desk.configure("shop", tolerence=0.1)
    desk.configure("mall", schema="sails")
    desk.file("../project/schemas/stock.yaml", "name: stock\nfields: [{name: n}]\nchecks: [{rule: m > 0}]\n")
    reply = desk.do("validate", "--json")
    places = [error.split(":")[0].split(",")[0] for error in reply.json["errors"]]
    assert (reply.code, places) == (2, ["schemas/stock.yaml", "feeds/mall/feed.yaml", "feeds/shop/feed.yaml"])


def test_the_record_tells_what_is_due_and_what_breaks(desk):
    desk.onboard("a.csv", sales(("a", 1)))
    recorded = desk.actions()
    desk.edit_schema("aliases: [client]", "aliases: [client, buyer]")
    assert desk.ok("validate", "--json").json["due"] == []
    desk.edit_schema(*NEW_FIELD)
    assert "due for shop (after spec 1):\n  New field region (string)." in desk.ok("validate").out
    desk.edit_schema(*NEW_TYPE)
    reply = desk.do("validate")
    assert reply.code == 1 and "sold_on turns from date to integer" in reply.out
    assert desk.actions() == recorded


def test_a_checkout_without_state_is_compared_with_a_revision_and_gains_no_state(desk):
    desk.configure("shop")
    shutil.rmtree(desk.root / ".schemagate")
    git = ["git", "-C", desk.folder, "-c", "user.name=dana", "-c", "user.email=dana@example.com"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    desk.configure("shop", tolerance=0.1)
    assert "--against" in desk.ok("validate").out
    assert "Changed tolerance: 0" in desk.ok("validate", "--against", "HEAD").out
    desk.edit_schema(*NEW_TYPE)
    assert desk.do("validate", "--against", "HEAD").code == 1
    desk.edit_schema("name: sales", "name: sales\nversion: 2\ntable: sales_v2")
    assert desk.do("validate", "--against", "HEAD").code == 0
    assert desk.do("validate", "--against", "nowhere").code == 4
    assert not (desk.root / ".schemagate").exists()


def test_a_folder_can_be_the_base(desk):
    desk.configure("shop")
    base = shutil.copytree(desk.root, desk.folder / "base")
    desk.edit_schema(*NEW_FIELD)
    assert [due["feed"] for due in desk.ok("validate", "--against", base, "--json").json["due"]] == ["shop"]


@pytest.mark.parametrize(("unit", "meant"), [("gpb", "gbp"), ("€", "eur")])
def test_a_unit_that_is_nearly_a_currency_is_noted(desk, unit, meant):
    desk.edit_schema("unit: usd", f"unit: {unit}")
    assert f"Did you mean '{meant}'?" in desk.ok("validate").out
