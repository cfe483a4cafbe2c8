import sqlite3
from contextlib import closing

from tests.pipeline.people.support import add_user, pending, token_of
from tests.support import SALES


def test_a_typed_name_is_held_to_its_accounts_roles(desk):
    pending(desk)
    add_user(desk, "Vera Lind", "viewer")
    add_user(desk, "omar", "reviewer")
    assert "takes the reviewer role" in desk.do("approve", 1, actor="vera  LIND").err
    desk.ok("approve", 1, actor="omar")
    assert "takes the operator role" in desk.do("revoke", 1, "--reason", "no", actor="omar").err
    desk.ok("revoke", 1, "--reason", "A name without an account decides while identity is optional.", actor="kim")


def test_a_role_for_one_schema_covers_no_other_even_if_the_feed_is_pointed_at_it(desk):
    pending(desk)
    (desk.root / "schemas" / "other.yaml").write_text(SALES.replace("name: sales", "name: other"))
    add_user(desk, "lee", "reviewer:other")
    add_user(desk, "omar", "reviewer:sales")
    assert desk.do("approve", 1, actor="lee").code == 2
    desk.configure(schema="other")
    assert desk.do("approve", 1, actor="lee").code == 2
    desk.configure(schema="sales")
    desk.ok("approve", 1, actor="omar")


def test_a_disabled_account_decides_nothing_and_its_tokens_stay_dead(desk, with_token):
    pending(desk)
    add_user(desk, "omar", "reviewer")
    token = token_of(desk, "omar")
    desk.ok("user", "disable", "omar", "--reason", "On leave.")
    assert "is disabled" in desk.do("approve", 1, actor="omar").err
    desk.ok("user", "enable", "omar", "--reason", "Back.")
    assert "was revoked" in with_token(token, "approve", 1).err


def test_a_name_belongs_to_one_person_for_good(desk):
    add_user(desk, "omar", "viewer", email="omar@example.com")
    desk.ok("user", "disable", "omar", "--reason", "Left.")
    assert "exists" in desk.do("user", "add", " OMAR ").err
    assert "one account" in desk.do("user", "add", "omar2", "--email", "Omar@Example.com").err
    assert "cannot name an account" in desk.do("user", "add", "Schemagate").err
    assert "the roles are" in desk.do("user", "add", "kim", "--role", "boss").err
    assert "No schema 'sale'" in desk.do("user", "add", "kim", "--role", "viewer:sale").err


def test_a_token_and_a_typed_name_are_one_approver(desk, with_token):
    pending(desk, approvers=2)
    add_user(desk, "omar", "reviewer")
    assert with_token(token_of(desk, "omar"), "approve", 1).code == 0
    assert "counts once" in desk.do("approve", 1, actor="Omar").err
    assert "could be the same person" in desk.do("approve", 1, actor="o.haddad").err
    assert desk.review(1)["status"] == "pending"


def test_an_edit_to_the_database_makes_no_approver(desk):
    pending(desk)
    add_user(desk, "vera", "viewer")
    with closing(sqlite3.connect(desk.root / ".schemagate" / "governance.db")) as db, db:
        for (trigger,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {trigger}")
        db.execute("UPDATE audit_log SET entry = replace(entry, 'viewer', 'reviewer')")
        db.commit()
        assert "audit log is broken" in desk.do("approve", 1, actor="vera").err
        db.execute("DELETE FROM audit_log WHERE action = 'account.added'")
    assert "audit log is broken" in desk.do("approve", 1, actor="vera").err
