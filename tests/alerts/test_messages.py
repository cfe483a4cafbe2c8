import email
import email.policy
import socket

import pytest
from aiosmtpd.controller import Controller

from schemagate_dagster.alerts import Alert, compose, deliver
from schemagate_dagster.domain.alerting import Route
from tests.alerts.support import SECRET, set_routes

ROUTE = Route(name="ops", url_env="OPS")
HOSTILE = "<!channel> <b>x</b> <at>ann</at> @here [pay](https://a.test)\r\nNext: rm\x1b\u202e"
LIVE = ("<!channel>", "<b>", "<at>", "@here", "](", "https://", "\nNext: rm", "\x1b", "\u202e")


def hostile():
    return compose("project", [Alert("hold", "shop", HOSTILE, [HOSTILE])])


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.mark.parametrize("form", ["text", "html", "markdown"])
def test_a_senders_text_stays_text_in_a_webhook(hook, monkeypatch, form):
    monkeypatch.setenv("OPS", f"{hook.url('ops')}?format={form}")
    deliver(ROUTE, hostile(), 5)
    [post] = hook.take()
    assert "channel" in post["message"] and not [live for live in LIVE if live in post["message"] + post["title"]]


@pytest.mark.parametrize("form", ["text", "html"])
def test_a_senders_text_stays_text_in_e_mail(monkeypatch, form):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(inbox := Inbox(), hostname="127.0.0.1", port=port, server_hostname="localhost")
    server.start()
    try:
        monkeypatch.setenv("OPS", f"mailto://127.0.0.1:{port}?from=gate@example.org&to=ops@example.org&format={form}")
        deliver(ROUTE, hostile(), 5)
    finally:
        server.stop()
    [mail] = inbox
    body = mail.get_body(("html", "plain"))
    assert mail["Subject"] == "[schemagate project] 1 held file in shop"
    assert body.get_content_subtype() == {"text": "plain", "html": "html"}[form]
    assert "channel" in body.get_content() and not [live for live in LIVE if live in body.get_content()]


def test_a_crowd_of_alerts_is_one_short_message_with_the_gravest_first():
    message = compose("p", [*(Alert("hold", f"f{n}", "x" * 9999) for n in range(999)), Alert("audit", None, "Cut.")])
    assert message.title == "[schemagate p] 1 audit fault, 999 held files in 999 feeds"
    assert message.body.startswith("The project: Cut.") and "980 more" in message.body and len(message.body) < 10_000


def test_a_test_message_names_the_route_that_fails_and_not_its_url(shop, hook, monkeypatch):
    set_routes(shop, {"name": "ops"}, {"name": "finance"})
    monkeypatch.setenv("FINANCE", f"nonsense://{SECRET}")
    reply = shop.do("alerts", "test", "--json")
    assert reply.code == 2 and [route["sent"] for route in reply.json["routes"]] == [True, False]
    assert len(hook.take()) == 1 and SECRET not in reply.out + reply.err
    assert shop.do("alerts", "test", "other").code == 4


def test_a_url_in_the_settings_is_refused_and_not_repeated(shop):
    set_routes(shop, {"name": "ops", "url_env": f"slack://{SECRET}"})
    reply = shop.do("alerts", "send")
    assert reply.code == 2 and "url_env" in reply.err and SECRET not in reply.err
