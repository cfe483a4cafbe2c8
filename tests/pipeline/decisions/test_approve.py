from tests.support import SALES, Desk, sales

ONE = sales(("A", 1), ("B", 2))
AMBIGUOUS = sales("A,Alder,1.50,03/04/2026", "B,Birch,2.25,05/04/2026")


def pending(desk, content=ONE, feed="shop"):
    desk.ingest("first.csv", content, feed=feed)
    return desk.propose(feed=feed)


def proposal(spec, source):
    return next(p for p in spec["proposals"] if p["source"] == source)


def test_nothing_loads_before_approval(desk):
    pending(desk)
    assert desk.do("materialize", "--feed", "shop").code == 3
    assert desk.do("materialize", "--feed", "shop", "--force").code == 3
    assert desk.do("materialize", "--feed", "shop", "--spec", 1, "--force").code == 2
    assert desk.do("switch", 1, actor="lee").code == 2
    assert desk.rows() == []


def test_a_first_approved_spec_is_active_and_loads(desk):
    pending(desk)
    assert desk.ok("approve", 1, "--json", actor="omar").json["status"] == "active"
    desk.ok("materialize", "--feed", "shop")
    assert desk.amounts() == [("A", 1), ("B", 2)]


def test_the_proposer_neither_reviews_nor_approves_under_any_spelling(desk):
    pending(desk)
    for name in ("dana", " DANA ", "ｄａｎａ"):
        assert "proposed spec 1" in desk.do("approve", 1, actor=name).err
    assert desk.do("accept", 1).code == 2
    assert desk.do("override", 1, "customer", "--reason", "x").code == 2
    assert desk.do("demote", 1, "--reason", "x").code == 2


def test_run_proposes_as_the_product_which_decides_nothing(desk):
    desk.configure()
    assert desk.do("run", "--feed", "shop", desk.file("a.csv", ONE)).code == 3
    assert desk.review(1)["proposer"] == "schemagate"
    assert desk.do("approve", 1, actor="Schemagate").code == 2
    desk.ok("approve", 1, actor="dana")


def test_a_second_feed_makes_the_table_shared_and_a_person_counts_once(desk):
    desk.onboard("a.csv", ONE)
    spec = pending(desk, feed="other")["spec"]
    assert desk.ok("approve", spec, "--json", actor="omar").json["status"] == "pending"
    assert "counts once" in desk.do("approve", spec, actor="Omar ").err
    assert desk.ok("approve", spec, "--json", actor="lee").json["status"] == "active"


def test_the_need_for_two_is_worked_out_at_each_approval(desk):
    first, second = pending(desk)["spec"], pending(desk, feed="other")["spec"]
    desk.ok("approve", first, actor="omar")
    assert desk.ok("approve", second, "--json", actor="omar").json["status"] == "pending"


def test_an_edit_keeps_numbers_changes_the_digest_and_loses_approvals(tmp_path):
    desk = Desk(tmp_path, SALES + "published: true\n")
    before = pending(desk)
    desk.ok("approve", 1, actor="omar")
    after = desk.ok("demote", proposal(before, "Customer")["id"], "--reason", "private", "--json", actor="lee").json
    assert [p["id"] for p in after["proposals"]] == [p["id"] for p in before["proposals"]]
    assert after["digest"] != before["digest"]
    assert after["approvers"] == []
    assert "changed since you saw it" in desk.do("approve", 1, "--digest", before["digest"], actor="omar").err


def test_a_column_that_reads_two_ways_needs_an_answer(desk):
    asked = proposal(pending(desk, AMBIGUOUS), "Sold On")
    assert asked["choices"] == ["day-first", "month-first"]
    assert desk.do("approve", 1, actor="omar").code == 2
    assert "--read-as day-first" in desk.do("accept", asked["id"], actor="omar").err
    desk.ok("accept", asked["id"], "--read-as", "month-first", actor="omar")
    desk.ok("approve", 1, actor="omar")
    desk.ok("materialize", "--feed", "shop")
    assert [row["sold_on"] for row in desk.rows()] == ["2026-03-04", "2026-05-04"]


def test_a_spec_without_a_required_field_cannot_be_approved(desk):
    desk.ok("demote", proposal(pending(desk), "Amount")["id"], "--reason", "gross", actor="omar")
    assert "required amount" in desk.do("approve", 1, actor="omar").err


def test_an_override_moves_the_former_holder_to_an_extension(desk):
    spec = pending(desk, sales("A,Alder,119,2026-01-15,100", header="Ref,Customer,Amount,Sold On,Zz"))
    desk.ok("override", proposal(spec, "Zz")["id"], "amount", "--reason", "net", actor="omar")
    desk.approve(1)
    desk.ok("materialize", "--feed", "shop")
    assert [(float(row["amount"]), row["ext_amount"]) for row in desk.rows()] == [(100, "119")]


def test_a_dropped_column_is_not_published(desk):
    spec = pending(desk, sales("A,Alder,1,2026-01-15,secret", header="Ref,Customer,Amount,Sold On,Pin"))
    desk.ok("demote", proposal(spec, "Pin")["id"], "--drop", "--reason", "private", actor="omar")
    desk.approve(1)
    desk.ok("materialize", "--feed", "shop")
    assert "secret" not in str(desk.rows())
    assert len(desk.rows()) == 1


def test_whoever_writes_a_rule_is_not_its_only_approver(desk):
    pending(desk)
    assert "before" in desk.ok("rule", "scale", 1, "amount", "100", actor="omar").out
    assert desk.ok("approve", 1, "--json", actor="omar").json["status"] == "pending"
    assert desk.ok("approve", 1, "--json", actor="lee").json["status"] == "active"
    desk.ok("materialize", "--feed", "shop")
    assert desk.amounts() == [("A", 100), ("B", 200)]


def test_a_rejected_spec_is_closed_and_run_does_not_propose_it_again(desk):
    desk.configure()
    desk.do("run", "--feed", "shop", desk.file("a.csv", ONE))
    desk.ok("reject", 1, "--comment", "wrong sender", actor="omar")
    assert desk.do("approve", 1, actor="lee").code == 2
    assert desk.do("run", "--json").json["feeds"][0]["proposed"] == []
    assert desk.propose()["spec"] == 2


def test_nothing_more_loads_under_a_revoked_spec_and_its_rows_are_named(desk):
    desk.onboard("a.csv", ONE)
    revoked = desk.ok("revoke", 1, "--reason", "wrong", "--json", actor="lee").json
    assert [delivery["id"] for delivery in revoked["published"]] == [1]
    assert desk.send("b.csv", sales(("C", 3)))["status"] == "waiting"
    assert desk.do("materialize", "--feed", "shop", "--force").code == 2
    assert desk.amounts() == [("A", 1), ("B", 2)]


def test_an_edit_to_the_yaml_changes_nothing_until_a_spec_holds_it(desk):
    desk.onboard("a.csv", ONE)
    desk.edit_schema("aliases: [client]", "aliases: [client, buyer], description: Who bought.")
    assert "due" not in desk.ok("status").out
    desk.configure(tolerance=0.6)
    assert "A new spec is due" in desk.ok("status").out
    assert desk.send("b.csv", sales(("C", 3), ("D", "oops")))["status"] == "held"
    spec = desk.propose()
    assert spec["changes"] == ["Changed tolerance: 0.0 → 0.6."]
    desk.approve(spec["spec"])
    desk.ok("switch", spec["spec"], actor="lee")
    desk.ok("materialize", "--feed", "shop")
    assert desk.amounts() == [("A", 1), ("B", 2), ("C", 3)]


def test_a_change_of_policy_is_on_record_before_it_counts(desk):
    pending(desk)
    (desk.root / "schemagate.yaml").write_text("approval: {new_table_approvers: 2}\n")
    assert desk.ok("approve", 1, "--json", actor="omar").json["status"] == "pending"
    assert desk.actions()[-2:] == ["policy.set", "spec.approval"]
