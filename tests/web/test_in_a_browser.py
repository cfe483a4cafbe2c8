"""The site in Chromium, on a real port."""

import json
from contextlib import contextmanager

import pytest
import yaml
from axe_playwright_python.sync_playwright import Axe
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect

from schemagate_dagster.demo import example, invoices
from schemagate_dagster.demo.invoices import OCTOBER, SEPTEMBER
from schemagate_dagster.web import Server
from tests.pipeline.people.support import PASSWORD, add_user, settings
from tests.support import Desk, sales

PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


@contextmanager
def serving(desk):
    with desk.open() as project:
        server = Server(project, "127.0.0.1", 0)
    with server.in_background():
        yield server.url


class Tab:
    def __init__(self, browser, url, **options):
        self.url, self.page = url, browser.new_page(base_url=url, **options)
        self.complaints = []
        self.page.set_default_timeout(PATIENCE)
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("console", lambda line: "Security Policy" in line.text and self.complaints.append(line.text))
        self.page.goto("/")

    def sign_in(self, name):
        self.page.get_by_label("Name").fill(name)
        self.page.get_by_label("Password").fill(PASSWORD)
        self.press("Sign in")
        return self

    def press(self, name, role="button"):
        with self.page.expect_navigation():
            self.page.get_by_role(role, name=name).first.click()

    def key(self, key):
        with self.page.expect_navigation():
            self.page.keyboard.press(key)

    def upload(self, feed, file):
        self.page.goto(f"/feeds/{feed}")
        self.page.get_by_label("Upload a file").set_input_files(file)
        with self.page.expect_navigation():
            self.page.get_by_role("button", name="Upload", exact=True).click()

    def accept_what_needs_it(self):
        while (buttons := self.page.locator("tbody.open button.primary")).count():
            with self.page.expect_navigation():
                buttons.first.click()

    def sees(self, text):
        assert text in " ".join(self.page.locator("main").inner_text().split())

    def is_accessible(self):
        assert self.complaints == []
        found = Axe().run(self.page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []


def test_two_reviewers_take_the_demos_files_from_upload_to_published_rows(browser, tmp_path):
    desk = Desk(tmp_path, schema=None)
    with example.fresh_example(desk.root, example.INVOICES):
        add_user(desk, "omar", "reviewer", password=PASSWORD)
        add_user(desk, "lee", "reviewer", "operator", password=PASSWORD)
    with serving(desk) as url:
        omar, lee = Tab(browser, url), Tab(browser, url, color_scheme="dark").sign_in("lee")
        omar.is_accessible()
        omar.sign_in("omar").upload("alder_office", invoices.alder(tmp_path, SEPTEMBER))
        omar.press("Approve")
        omar.sees("Rows as published")
        first = len(desk.rows("invoice_lines"))

        omar.upload("birch_freight", invoices.birch(tmp_path, SEPTEMBER))
        omar.accept_what_needs_it()
        omar.press("Approve")
        omar.sees("A reviewer other than omar has still to approve")
        assert len(desk.rows("invoice_lines")) == first > 0
        lee.page.reload()
        lee.is_accessible()
        lee.press("Review spec 2", "link")
        lee.press("Approve")
        september = len(desk.rows("invoice_lines"))
        assert september > first

        omar.upload("birch_freight", invoices.birch(tmp_path, OCTOBER))
        omar.sees("Why it is held")
        omar.is_accessible()
        omar.press("Review spec 3", "link")
        omar.sees("− Amount → line_total")
        for link in ("Change: Net Charge", "line_total"):
            omar.press(link, "link")
            omar.is_accessible()
        omar.press("Back to the spec", "link")
        omar.accept_what_needs_it()
        omar.press("Approve")
        lee.page.goto("/specs/3")
        lee.is_accessible()
        lee.press("Approve")
        assert len(desk.rows("invoice_lines")) == september
        lee.press("Switch to spec 3")
        lee.sees("Loaded into invoice_lines under spec 3")
        for path in ("/feeds/birch_freight", "/audit?about=spec", "/account"):
            assert omar.page.goto(path).ok
            omar.is_accessible()
    october = [row for row in desk.rows("invoice_lines") if row["_spec_id"] == 3]
    assert october
    assert all(row["ext_po_ref"] and row["invoice_date"].startswith("2025-10") for row in october)
    desk.ok("audit", "verify")


def test_a_spec_is_reviewed_on_a_phone(browser, desk):
    header = "Ref,The customer as named in the ledger,Amount,Sold On"
    desk.ingest("jan.csv", sales("a,Alder and Daughters of the Long Valley Ltd,1,01/02/2026", header=header))
    desk.propose()
    add_user(desk, "omar", "reviewer", password=PASSWORD)
    with serving(desk) as url:
        omar = Tab(browser, url, viewport={"width": 390, "height": 664}).sign_in("omar")
        for path in ("/specs/1/columns/2", "/specs/1/fields/1", "/specs/1"):
            omar.page.goto(path)
            assert omar.page.evaluate("document.documentElement.scrollWidth") == 390
        column = omar.page.locator("tbody.open", has_text="The customer")
        column.scroll_into_view_if_needed()
        for part in ("th bdi", "a.field", "button.primary"):
            expect(column.locator(part)).to_be_in_viewport(ratio=1)
        omar.is_accessible()
        omar.press("Accept The customer")
        omar.press("Day first")
        omar.sees("It would load 1 row into sales, from 'jan.csv'.")
        assert omar.page.evaluate("document.documentElement.scrollWidth") == 390
        omar.press("Approve")
        omar.sees("Loaded 1 row into sales, from 'jan.csv'.")


def test_three_hundred_columns_are_decided_by_keyboard(browser, tmp_path):
    fields = [{"name": f"note_{n}"} for n in range(298)] + [{"name": name, "type": "date"} for name in ("due", "paid")]
    desk = Desk(tmp_path, yaml.safe_dump({"name": "wide", "fields": fields}))
    header = ",".join(field["name"] for field in fields)
    desk.ingest("wide.csv", f"{header}\n{'x,' * 298}03/04/2026,05/06/2026\n")
    desk.propose()
    add_user(desk, "omar", "reviewer", password=PASSWORD)
    with serving(desk) as url:
        omar = Tab(browser, url).sign_in("omar")
        keyboard = omar.page.keyboard
        keyboard.press("j")
        omar.key("Enter")
        keyboard.type("/note_297")
        expect(omar.page.locator(".columns tbody:visible")).to_have_count(1)
        for _ in "note_297":
            keyboard.press("Backspace")
        keyboard.press("Enter")
        omar.key("Enter")
        expect(omar.page.get_by_label("Day first: paid")).to_be_focused()
        keyboard.press("Tab")
        omar.key("Enter")
        omar.page.wait_for_load_state()
        for _ in range(3):  # past the preview and the comment
            keyboard.press("Tab")
        expect(omar.page.locator(":focus")).to_have_text("Approve")
    assert [p["read_as"] for p in desk.review(1)["proposals"][-2:]] == ["day-first", "month-first"]


def test_html_from_a_sender_shows_as_text(browser, desk):
    markup = "<img src=x onerror=alert(1)><b id=injected>"
    text = sales(f"a,{markup},1,2026-01-15,{markup}", f"b,c,{markup},2026-01-15,d", *[f"{n},c,1,,d" for n in range(9)])
    desk.configure()
    add_user(desk, "omar", "reviewer", password=PASSWORD)
    with serving(desk) as url:
        omar = Tab(browser, url).sign_in("omar")
        omar.upload("shop", desk.file(f"{markup}.csv", text.replace("Sold On", f"Sold On,{markup}")))
        omar.accept_what_needs_it()
        omar.press("Approve")
        for path in ("/", "/specs/1", "/specs/1/columns/5", "/specs/1/fields/1", "/deliveries/1", "/audit"):
            omar.page.goto(path)
            omar.sees(markup)
            assert omar.page.locator("main img, #injected").count() == 0
        assert omar.complaints == []


def test_shapes_are_drawn_before_and_after(browser, tmp_path):
    pytest.importorskip("pyogrio")

    def release(kind, rings):
        feature = {"type": "Feature", "properties": {"name": "a"}, "geometry": {"type": kind, "coordinates": rings}}
        return json.dumps({"type": "FeatureCollection", "features": [feature]})

    square = [[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]]
    desk = Desk(tmp_path, "name: plots\nfields: [{name: name}, {name: geometry, type: geometry}]")
    desk.onboard("2026-01.geojson", release("Polygon", square))
    desk.send("2026-02.geojson", release("MultiPolygon", [square]))
    add_user(desk, "vera", "viewer", password=PASSWORD)
    with serving(desk) as url:
        vera = Tab(browser, url).sign_in("vera")
        vera.page.goto("/deliveries/2")
        drawn = [path.get_attribute("d") for path in vera.page.locator(".outline path").all()]
        assert drawn == ["M-150 150L150 150L150 -150L-150 -150L-150 150"] * 2
        vera.is_accessible()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_person_is_the_providers_subject_not_a_name(browser, desk, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # the provider's own setting, for loopback
    monkeypatch.setenv("SCHEMAGATE_OIDC_SECRET", "secret")
    claims = {"email": "omar@example.com", "email_verified": True, "name": "omar"}
    people = [
        User(sub="unverified", claims=claims | {"email_verified": False}),
        User(sub="s-1", claims=claims),
        User(sub="namesake", claims=claims),
    ]
    with run_server_in_thread(require_nonce=True, user_claims=people) as provider:
        issuer = f"http://localhost:{provider.server_port}"
        settings(desk, f"site: {{oidc: {{issuer: '{issuer}', client_id: schemagate, label: Example}}}}")
        add_user(desk, "omar", "reviewer", email="omar@example.com")
        with serving(desk) as url:
            tab, asked = Tab(browser, url), []
            # The provider's page names a stylesheet on the internet.
            tab.page.route("https://**", lambda route: route.abort())
            tab.page.on("request", lambda request: asked.append(request.url))

            def sign_in(subject):
                tab.page.goto("/sign-in?next=/account")
                tab.press("Continue with Example", "link")
                tab.page.get_by_placeholder("sub").fill(subject)
                tab.press("Authorize")

            sign_in("unverified")
            tab.sees("You have no account here")
            sign_in("s-1")
            tab.sees("omar Signed in by single sign-on")
            tab.press("Sign out")
            tab.page.goto([each for each in asked if "/callback?" in each][-1])
            tab.sees("is used up")
            sign_in("namesake")
            tab.sees("You have no account here")
            tab.press("Back to signing in", "link")
            tab.press("Continue with Example", "link")
            tab.page.goto("/sign-in/oidc/callback?code=other&state=other")
            tab.sees("did not go through (mismatching_state)")
    request = next(each for each in asked if each.startswith(issuer))
    assert all(part in request for part in ("state=", "nonce=", "code_challenge_method=S256"))
    assert desk.ok("user", "list", "--json").json["accounts"][0]["subjects"] == [{"issuer": issuer, "subject": "s-1"}]
    assert "one account" in desk.do("user", "add", "omar2", "--subject", "s-1").err
