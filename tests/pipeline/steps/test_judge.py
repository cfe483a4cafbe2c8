from tests.support import HEADER, kinds, sales

NAMES = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir"]


def month(number, header=HEADER, day="2026-{m:02}-{d}", extra=""):
    rows = (
        f"R{number}{at},{name},{10 + at}.50,{day.format(m=number, d=14 + at)}{extra}" for at, name in enumerate(NAMES)
    )
    return sales(*rows, header=header)


RENAMED = "Ref,Bought By,Amount,Sold On"


def test_order_case_and_spacing_of_headers_are_no_drift(desk):
    desk.onboard("1.csv", month(1))
    flipped = "\n".join(
        ";".join(line.split(",")[::-1]) for line in month(2, "REF,customer, Amount,Sold_On").split("\n")
    )
    report = desk.send("2.csv", flipped)
    assert (report["status"], report["verdict"]) == ("loaded", "none")
    assert report["fingerprint"] == desk.report(1)["fingerprint"]


def test_an_added_column_loads_is_reported_once_and_waits_in_staging(desk):
    desk.onboard("1.csv", month(1))
    assert desk.send("2.csv", month(2, HEADER + ",Batch", extra=",B7"))["verdict"] == "additive"
    assert desk.send("3.csv", month(3, HEADER + ",Batch", extra=",B8"))["verdict"] == "none"
    assert "ext_batch" not in desk.rows()[0]
    desk.remediate()
    desk.send("4.csv", month(4, HEADER + ",Batch", extra=",B9"))
    assert desk.rows()[-1]["ext_batch"] == "B9"


def test_a_rename_is_held_remediated_switched_and_replayed(desk):
    desk.onboard("1.csv", month(1))
    assert desk.send("2.csv", month(2, RENAMED))["verdict"] == "breaking-shape"
    assert desk.do("drift", "--feed", "shop").code == 1
    assert "only a new spec" in desk.do("release", 2, "--reason", "x", actor="omar").err
    spec = desk.ok("drift", "--feed", "shop", "--remediate", "--json").json
    assert [(p["source"], p["tier"]) for p in spec["proposals"] if p["needs_decision"]] == [("Bought By", "rename")]
    assert desk.ok("drift", "--feed", "shop", "--remediate", "--json").json["spec"] == spec["spec"]
    desk.approve(spec["spec"])
    assert desk.do("materialize", "--feed", "shop").code == 3
    desk.ok("switch", spec["spec"], actor="lee")
    desk.ok("materialize", "--feed", "shop")
    assert {(row["_source_file"], row["_spec_id"]) for row in desk.rows()} == {("1.csv", 1), ("2.csv", 2)}


def test_a_held_delivery_blocks_no_other(desk):
    desk.onboard("1.csv", month(1))
    desk.send("2.csv", month(2, RENAMED))
    assert desk.send("3.csv", month(3))["status"] == "loaded"


def test_an_earlier_layout_returns_by_itself_and_is_reported_once(desk):
    desk.onboard("1.csv", month(1))
    desk.send("2.csv", month(2, RENAMED))
    desk.remediate()
    back, again = desk.send("3.csv", month(3)), desk.send("4.csv", month(4))
    assert (back["status"], back["spec"], kinds(back)) == ("loaded", 1, ["layout-returned"])
    assert (again["spec"], kinds(again)) == (1, [])


def test_the_layout_of_a_revoked_spec_does_not_return(desk):
    desk.onboard("1.csv", month(1))
    desk.send("2.csv", month(2, RENAMED))
    desk.remediate()
    desk.ok("revoke", 1, "--reason", "wrong", actor="lee")
    assert desk.send("3.csv", month(3))["status"] == "held"


def test_exchanged_day_and_month_need_a_new_spec(desk):
    desk.onboard("1.csv", month(1, day="{d}/{m:02}/2026"))
    assert desk.send("2.csv", month(2, day="{m:02}/{d}/2026"))["verdict"] == "breaking-shape"
    desk.remediate()
    desk.ok("materialize", "--feed", "shop")
    assert desk.rows()[-1]["sold_on"] == "2026-02-19"


def test_a_strict_feed_holds_a_new_spelling_until_it_is_released(desk):
    desk.configure(strict=True)
    desk.onboard("1.csv", month(1))
    assert desk.send("2.csv", month(2, day="{d} Feb 2026"))["verdict"] == "breaking-values"
    desk.ok("release", 2, "--reason", "new export", actor="omar")
    assert len(desk.rows()) == 12


def test_a_release_loads_the_good_rows_and_a_second_one_changes_nothing(desk):
    desk.onboard("1.csv", month(1))
    report = desk.send("2.csv", month(2).replace("12.50", "TBD"))
    assert report["counts"] == {"read": 6, "loaded": 5, "rejected": 1, "skipped": 0}
    assert desk.ok("drift", "--feed", "shop", "--json", "--delivery", 1).code == 0
    assert desk.do("drift", "--feed", "shop", "--remediate", "--json").json["spec"] is None
    desk.ok("release", 2, "--reason", "checked", actor="omar")
    rows, actions = desk.rows(), desk.actions()
    desk.ok("release", 2, "--reason", "checked", actor="omar")
    assert (len(rows), desk.rows(), desk.actions()) == (11, rows, actions)


def test_a_dismissed_delivery_never_loads_and_stops_counting(desk):
    desk.onboard("1.csv", month(1))
    desk.send("2.csv", month(2, RENAMED))
    desk.ok("dismiss", 2, "--reason", "sent in error", actor="omar")
    assert desk.ingest("2.csv", month(2, RENAMED)) == 2
    desk.ok("materialize", "--feed", "shop")
    assert desk.do("release", 2, "--reason", "x", actor="omar").code == 2
    assert len(desk.rows()) == 6


def test_an_unreadable_file_is_recorded_once_shown_and_blocks_nothing(desk):
    desk.onboard("1.csv", month(1))
    (desk.landing() / "scan.csv").write_bytes(b"%PDF-1.7\n\x00\x01\x02")
    (desk.landing() / "2.csv").write_text(month(2))
    desk.ok("run")
    desk.ok("run")
    assert desk.actions().count("delivery.received") == 3
    assert "scan.csv) is unreadable" in desk.ok("status").out
    assert len(desk.rows()) == 12


def test_run_proposes_one_expand_spec_for_each_new_layout(desk):
    desk.onboard("1.csv", month(1))
    for number in (2, 3):
        (desk.landing() / f"{number}.csv").write_text(month(number, RENAMED))
    outcome = desk.do("run", "--json").json["feeds"][0]
    assert (outcome["blocked"], outcome["proposed"]) == ([2, 3], [2])


def test_rules_carry_over_into_an_expand_spec(desk):
    desk.ingest("1.csv", month(1))
    desk.ok("rule", "scale", desk.propose()["spec"], "amount", "-1")
    desk.approve(1)
    desk.send("2.csv", month(2, RENAMED))
    desk.remediate()
    desk.ok("materialize", "--feed", "shop")
    assert [amount < 0 for _, amount in desk.amounts()] == [True] * 12


def test_a_new_column_holds_once_if_the_contract_says_so(desk):
    desk.onboard("s_2026-01.csv", sales(("A", 10)))
    desk.configure(guarantees={"hold_on": ["column-added"]})
    wider = f"{HEADER},Note"
    assert desk.send("s_2026-02.csv", sales("A,Alder,11,2026-02-15,x", header=wider))["status"] == "held"
    desk.ok("release", 2, "--reason", "Announced.")
    assert desk.send("s_2026-03.csv", sales("A,Alder,12,2026-03-15,y", header=wider))["status"] == "loaded"


def test_a_title_or_footnote_that_states_another_unit_needs_a_new_spec(desk):
    desk.onboard("1.csv", "Sales\n\n" + month(1))
    assert desk.send("2.csv", "Sales in USD\n\n" + month(2))["status"] == "loaded"
    assert kinds(desk.send("3.csv", month(3) + "\nNote: all amounts in EUR\n")) == ["stated-unit-changed"]
    assert kinds(desk.send("4.csv", "Sales (in thousands)\n\n" + month(4))) == ["stated-unit-changed"]
    assert {row["_source_file"] for row in desk.rows()} == {"1.csv", "2.csv"}
    desk.ok("drift", "--feed", "shop", "--remediate")
    assert "rule scale 2 amount" in desk.ok("review", "--spec", 2).out


def test_a_rename_to_another_unit_says_so(desk):
    desk.onboard("1.csv", month(1))
    desk.send("2.csv", month(2, HEADER.replace("Amount", "Amount (EUR)")))
    spec = desk.ok("drift", "--feed", "shop", "--remediate", "--json").json
    [amount] = [proposal for proposal in spec["proposals"] if proposal["needs_decision"]]
    assert "the header states eur, but amount is in usd" in " ".join(amount["doubts"])
