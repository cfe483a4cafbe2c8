from tests.support import HEADER, sales


def test_a_new_column_holds_once_if_the_contract_says_so(desk):
    desk.onboard("s_2026-01.csv", sales(("A", 10)))
    desk.configure(guarantees={"hold_on": ["column-added"]})
    wider = f"{HEADER},Note"
    assert desk.send("s_2026-02.csv", sales("A,Alder,11,2026-02-15,x", header=wider))["status"] == "held"
    desk.ok("release", 2, "--reason", "Announced.")
    assert desk.send("s_2026-03.csv", sales("A,Alder,12,2026-03-15,y", header=wider))["status"] == "loaded"
