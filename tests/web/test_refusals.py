from tests.pipeline.people.support import pending, settings
from tests.support import sales
from tests.web.support import app_of, hidden, signed_in, words

SPEC = "/specs/1"


def test_the_proposer_cannot_approve(desk, app):
    pending(desk)
    reply = signed_in(desk, app, "Dana", "reviewer").send_form(SPEC, f"{SPEC}/approve")
    assert reply.status_code == 403
    assert "someone else must review and approve it." in words(reply)
    assert "--actor" not in reply.text
    assert desk.review(1)["approvers"] == []


def test_a_viewer_is_offered_no_decision_and_is_refused_each(desk, app):
    pending(desk)
    vera = signed_in(desk, app, "vera", "viewer")
    before, digest = desk.actions(), desk.review(1)["digest"]
    for page in (SPEC, f"{SPEC}/columns/1", f"{SPEC}/fields/0", "/deliveries/1", "/feeds/shop", "/"):
        assert vera.get(page).text.count('method="post"') == 1  # to sign out
    steps = ("accept", "approve", "reject", "switch", "revoke", "columns/accept", "columns/move", "rules")
    paths = [
        *(f"{SPEC}/{step}" for step in (*steps, "rules/remove")),
        *(f"/deliveries/1/{step}" for step in ("remediate", "release", "dismiss", "retract", "restore")),
        *(f"/feeds/shop/{step}" for step in ("upload", "run", "propose")),
    ]
    form = {"csrf": hidden(vera.get("/"), "csrf"), "digest": digest, "reason": "So.", "id": 1, "column": 1}
    form |= {"to": "drop", "kind": "fill-down", "field": "ref", "position": 1}
    assert {path: vera.post(path, data=form).status_code for path in paths} == dict.fromkeys(paths, 403)
    assert desk.actions() == before


def test_a_decision_holds_only_for_the_digest_on_the_screen(desk, omar):
    pending(desk)
    seen = hidden(omar.get(SPEC), "digest")
    desk.ok("demote", 2, "--reason", "Not the customer.", actor="lee")
    before = desk.actions()
    for digest in (seen, "", desk.review(1)["digest"][:1]):
        for step in ("approve", "columns/accept"):
            reply = omar.send_form("/", f"{SPEC}/{step}", digest=digest, column=1)
            assert "has changed since you saw it" in words(reply)
    assert desk.actions() == before


def test_a_forged_form_is_refused(desk, app, omar):
    pending(desk)
    page, lee = omar.get(SPEC), signed_in(desk, app, "lee", "reviewer")
    form = {"digest": hidden(page, "digest")}
    for token in ({}, {"csrf": "é"}, {"csrf": hidden(lee.get("/"), "csrf")}):
        assert omar.post(f"{SPEC}/approve", data=form | token).status_code == 403
    form["csrf"] = hidden(page, "csrf")
    assert omar.post(f"{SPEC}/approve", data=form, headers={"sec-fetch-site": "same-site"}).status_code == 403
    assert omar.post("/sign-in", data={"name": "omar", "password": "x"}).status_code == 403
    assert desk.review(1)["approvers"] == []


def test_bulk_accept_takes_only_confident_matches_by_name(desk, omar):
    page = omar.upload("jan.csv", sales("a,Alder,1,01/02/2026", header="Ref,Customer Label,Amount,Sold On"))
    assert [p["tier"] for p in desk.review(1)["proposals"]] == ["exact", "model", "exact", "exact"]
    assert "Accept 2 matched by name" in words(page)
    for ids in ([1, 2], [1, 4]):
        assert "needs a decision of its own" in words(omar.send_form(SPEC, f"{SPEC}/accept", id=ids))
    assert omar.send_form(SPEC, f"{SPEC}/accept", id=[1, 99]).status_code == 400
    assert "spec.edited" not in desk.actions()
    omar.send_form(SPEC, f"{SPEC}/accept", id=[1, 3])
    assert [p["decided_by"] for p in desk.review(1)["proposals"]] == ["omar", None, "omar", None]


def test_one_person_counts_once_through_site_and_command_line(desk, omar):
    pending(desk, approvers=2)
    desk.ok("approve", 1, actor="o.haddad")
    assert "could be you" in words(omar.send_form(SPEC, f"{SPEC}/approve"))
    omar.send_form(SPEC, f"{SPEC}/columns/accept", column=1)
    assert "It needs another approver" in words(omar.send_form(SPEC, f"{SPEC}/approve"))
    assert "counts once" in desk.do("approve", 1, actor="OMAR").err
    assert "could be the same person" in desk.do("approve", 1, actor="o.haddad").err
    assert desk.review(1)["approvers"] == ["omar"]


def test_an_upload_is_limited_in_size_and_keeps_only_its_name(desk):
    desk.configure()
    settings(desk, "site: {upload_megabytes: 2}")
    omar = signed_in(desk, app_of(desk), "omar", "reviewer")
    assert omar.upload("big.csv", "x" * 2**21).status_code == 413
    assert "needs a name" in words(omar.upload("..", "x"))
    assert "delivery.received" not in desk.actions()
    omar.upload("../../jan.csv", sales(("a", 1)) + "\n" * 2**20)
    assert desk.report(1)["file"] == "jan.csv"


def test_odd_addresses_get_a_page_not_a_crash(desk, omar):
    pending(desk)
    odd = ("/specs/9", "/specs/x", f"/specs/{'9' * 30}", f"{SPEC}/columns/9", f"{SPEC}/fields/9", "/feeds/no", "/no")
    assert {omar.get(path).status_code for path in (*odd, "/audit?number=x", "/feeds/shop?skip=-1")} == {404}
