import re
import socket

from tests.pipeline.people.support import PASSWORD, add_user, pending, settings
from tests.support import SALES, sales
from tests.web.support import Person, app_of, hidden, signed_in, words


def test_nothing_of_the_project_shows_before_sign_in(desk, app):
    pending(desk)
    stranger = Person(app)
    assert "schemagate user add NAME" in words(stranger.get("/"))
    add_user(desk, "omar", "viewer")
    routes = [route for route in app.routes if not route.path.startswith(("/sign-in", "/static"))]
    assert len(routes) > 25
    for route in routes:
        path = re.sub(r"{\w+}", "1", route.path.replace("{feed}", "shop"))
        reply = stranger.request("POST" if "POST" in route.methods else "GET", path)
        assert reply.url.path == "/sign-in"
        assert not re.search("shop|sales|omar|jan.csv", words(reply))


def test_a_password_leads_to_the_wanted_page_under_a_new_safe_cookie(desk):
    add_user(desk, "omar", "viewer", password=PASSWORD)
    settings(desk, "site: {url: 'https://review.example.com'}")
    omar = Person(app_of(desk), "https://review.example.com")
    wanted = hidden(omar.get("/audit?about=spec"), "next")
    before = list(omar.cookies.values())
    reply = omar.sign_in("OMAR", next=wanted)
    assert str(reply.url) == "https://review.example.com/audit?about=spec"
    cookie = reply.history[0].headers["set-cookie"]
    assert all(part in cookie for part in ("__Host-", "HttpOnly", "Secure", "SameSite=lax"))
    assert list(omar.cookies.values()) != before
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert "unsafe" not in reply.headers["content-security-policy"]
    assert reply.headers["cache-control"] == "no-store"
    assert str(omar.sign_in("omar", next="//elsewhere.example.com").url) == "https://review.example.com/"
    assert omar.get("/", headers={"host": "elsewhere.example.com"}).status_code == 400


def test_after_five_wrong_passwords_even_the_right_one_waits(desk, app):
    add_user(desk, "omar", "viewer", password=PASSWORD)
    guesser = Person(app)
    assert [guesser.sign_in("omar", "guess").status_code for _ in range(5)] == [403] * 5
    assert guesser.sign_in("Omar").status_code == 429
    assert "The name or the password is wrong." in words(guesser.sign_in("nobody"))


def test_a_session_ends_by_age_idleness_signing_out_or_disabling(desk):
    for name, limit in (("old", "session_hours"), ("idle", "idle_minutes")):
        settings(desk, f"site: {{{limit}: 0.000000001}}")
        assert signed_in(desk, app_of(desk), name, "viewer").get("/").url.path == "/sign-in"
    settings(desk, "provider: none")
    omar, lee = (signed_in(desk, app_of(desk), name, "viewer") for name in ("omar", "lee"))
    assert omar.get("/").url.path == lee.get("/").url.path == "/"
    omar.send_form("/", "/sign-out")
    desk.ok("user", "disable", "lee", "--reason", "Left.")
    assert omar.get("/").url.path == lee.get("/").url.path == "/sign-in"


def test_a_new_password_ends_other_sessions_and_tokens(desk, app):
    add_user(desk, "omar", "viewer", password=PASSWORD)
    here, elsewhere = Person(app), Person(app)
    here.sign_in("omar")
    elsewhere.sign_in("omar")
    assert re.search(r"sg_\w{8}_\w{48}", here.send_form("/account", "/account/tokens", days=7).text)
    assert not re.search(r"sg_\w{8}_\w{48}", here.get("/account").text)
    new = dict.fromkeys(["new_password", "new_password_again"], "another long password")
    assert "is changed" in words(here.send_form("/account", "/account/password", password=PASSWORD, **new))
    assert elsewhere.get("/").url.path == "/sign-in"
    assert desk.ok("user", "list", "--json").json["accounts"][0]["tokens"] == []


def test_roles_for_one_schema_hide_all_others(desk, app):
    desk.onboard("jan.csv", sales(("a", 1)))
    (desk.root / "schemas" / "other.yaml").write_text(SALES.replace("name: sales", "name: other"))
    lee = signed_in(desk, app, "lee", "reviewer:other")
    for path in ("/feeds/shop", "/specs/1", "/specs/1/columns/1", "/deliveries/1", "/deliveries/1/report"):
        assert lee.get(path).status_code == 404
    assert "shop" not in lee.get("/").text + lee.get("/audit").text


def test_serve_says_why_it_cannot_start(desk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Name another" in desk.do("serve", "--port", taken.getsockname()[1]).err
    assert "set site.url" in desk.do("serve", "--host", "0.0.0.0").err
