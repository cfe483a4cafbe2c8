import io

from tests.pipeline.people.support import add_user, pending, settings, token_of
from tests.support import Desk, sales

REQUIRED = "identity: required\n"


def test_only_a_token_decides_and_the_entry_says_so(desk, with_token):
    pending(desk)
    add_user(desk, "omar", "reviewer")
    token = token_of(desk, "omar")
    settings(desk, REQUIRED)
    assert "--actor is refused" in desk.do("approve", 1, actor="omar").err
    assert "--actor is refused" in with_token(token, "--actor", "omar", "approve", 1).err
    assert "only with a token" in with_token(None, "approve", 1).err
    assert with_token(token, "approve", 1).code == 0
    entry = with_token(None, "audit", "show", "--limit", 1, "--json").json["entries"][0]
    assert (entry["actor"], entry["known_by"]) == ("omar", "token")
    assert with_token(None, "run", desk.file("feb.csv", sales(("b", 1)))).code == 0


def test_an_expired_revoked_or_foreign_token_is_refused(desk, with_token, tmp_path):
    pending(desk)
    other = Desk(tmp_path / "other")
    for each in (desk, other):
        add_user(each, "omar", "reviewer")
    good = token_of(desk, "omar")
    assert "expired on" in with_token(token_of(desk, "omar", days=1e-9), "approve", 1).err
    assert "not one of this project's" in with_token(token_of(other, "omar"), "approve", 1).err
    assert "not one of this project's" in with_token(good[:-1] + "x", "approve", 1).err
    assert "names someone else" in with_token(good, "--actor", "lee", "approve", 1).err
    assert with_token(good, "user", "revoke-token", good.split("_")[1]).code == 0
    assert "was revoked" in with_token(good, "approve", 1).err
    assert desk.review(1)["approvers"] == []


def test_anybody_makes_the_first_admin_and_only_admins_make_more(desk, with_token):
    settings(desk, REQUIRED)
    assert with_token(None, "user", "add", "ada", "--role", "admin", "--email", "ada@example.com").code == 0
    add = ("user", "add", "omar", "--email", "omar@example.com")
    assert "only an admin" in with_token(None, *add).err
    admin = token_of(desk, "ada")
    assert with_token(admin, *add).code == 0
    assert "Only an admin" in with_token(token_of(desk, "omar"), "user", "roles", "omar", "admin").err
    assert "last admin" in with_token(admin, "user", "roles", "ada", "viewer").err
    assert "last admin" in with_token(admin, "user", "disable", "ada", "--reason", "Left.").err


def test_editing_the_yaml_does_not_lift_the_demand_but_an_admin_does_on_record(desk, with_token):
    pending(desk)
    add_user(desk, "ada", "admin")
    settings(desk, REQUIRED)
    admin = token_of(desk, "ada")
    assert "still says" in with_token(admin, "user", "relax", "--reason", "A trial.").err
    settings(desk, "identity: optional\n")
    assert "--actor is refused" in desk.do("approve", 1, actor="omar").err
    assert with_token(None, "user", "relax", "--reason", "A trial.").code == 2
    assert with_token(admin, "user", "relax", "--reason", "A trial.").code == 0
    desk.ok("approve", 1, actor="omar")
    assert desk.actions().count("identity.set") == 2


def test_a_password_buys_a_token_and_no_secret_or_hash_enters_the_log(desk, with_token, monkeypatch):
    password = desk.ok("user", "add", "omar", "--json").json["password"]
    monkeypatch.setattr("sys.stdin", io.StringIO(f"wrong\n{password}\nshort\n"))
    assert "is wrong" in desk.do("user", "token", "omar", "--password-stdin").err
    token = desk.ok("user", "token", "omar", "--password-stdin").out.strip()
    assert "at least 12" in desk.do("user", "password", "omar", "--password-stdin").err
    log = desk.ok("audit", "show", "--json").out
    assert not any(secret in log for secret in (password, token.split("_")[2], "argon2"))
    archived = b"".join(path.read_bytes() for path in desk.root.glob(".schemagate/archive/files/*/*"))
    assert b"$argon2id$" in archived
    assert token.encode() not in archived
    desk.ok("user", "password", "omar")
    assert "was revoked" in with_token(token, "init").err
    desk.ok("audit", "verify")


def test_only_an_admin_rotates_the_key(desk, with_token):
    add_user(desk, "root", "admin")
    add_user(desk, "omar", "operator")
    settings(desk, "identity: required")
    tokens = [None, token_of(desk, "omar"), token_of(desk, "root")]
    assert [with_token(token, "audit", "rotate-key").code for token in tokens] == [2, 2, 0]
