import gzip

from tests.support import sales

PAYROLL = "Name,Salary\nXanthippe,91000\nZebulon,87000\n"


def kept(desk, text):
    files = (path for path in (desk.root / ".schemagate").rglob("*") if path.is_file())
    return [path for path in files if text.encode() in path.read_bytes()]


def purge(desk, number):
    desk.ok("purge", number, "--reason", "payroll", actor="omar")
    return desk.ok("purge", number, "--reason", "payroll", "--json", actor="lee").json


def test_a_purge_needs_a_dismissal_and_two_people_and_leaves_the_hash(desk):
    desk.onboard("a.csv", sales(("A", 1)))
    content_hash = desk.send("payroll.csv", PAYROLL)["content_hash"]
    assert "dismiss 2" in desk.do("purge", 2, "--reason", "payroll", actor="omar").err
    desk.ok("dismiss", 2, "--reason", "payroll", actor="omar")
    desk.ok("purge", 2, "--reason", "payroll", actor="omar")
    assert desk.do("purge", 2, "--reason", "payroll", actor="OMAR").code == 2
    assert kept(desk, "Xanthippe")
    desk.ok("purge", 2, "--reason", "payroll", actor="lee")
    assert desk.ingest("payroll.csv", PAYROLL) == 2
    assert kept(desk, "Xanthippe") == []
    assert desk.report(2)["content_hash"] == content_hash
    for words in (("audit", "verify", "--tables"), ("status",), ("history", "--feed", "shop")):
        desk.ok(*words)


def test_a_purged_retraction_cannot_be_restored_and_the_feed_goes_on(desk):
    desk.onboard("a.csv", sales(("A", 1), ("B", 2)))
    desk.ok("retract", 1, "--reason", "private", actor="omar")
    purge(desk, 1)
    assert "purged" in desk.do("restore", 1, "--reason", "x", actor="omar").err
    assert desk.send("b.csv", sales(("C", 3), ("D", 4)))["status"] == "loaded"
    assert desk.review(1)["proposals"][0]["samples"] == []
    desk.ok("audit", "verify", "--tables")


def test_files_that_another_delivery_shares_stay_and_are_named(desk):
    packed = gzip.compress(sales(("A", 1)).encode())
    desk.onboard("a.csv.gz", packed)
    desk.ingest("a.csv.gz", packed, feed="other")
    desk.ok("dismiss", 2, "--reason", "wrong feed", actor="omar")
    assert purge(desk, 2)["same_bytes"] == [1]
    desk.ok("audit", "verify", "--tables")
