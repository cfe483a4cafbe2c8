from datetime import UTC, datetime

from schemagate_dagster.domain.dating import parse_period
from schemagate_dagster.pipeline.views.periods import period_status
from schemagate_dagster.pipeline.views.status import status
from tests.support import sales

NOW = datetime(2025, 9, 10, tzinfo=UTC)
PROMISES = "owner: finance\nguarantees: {due: '0 9 5 * *', grace: 2d, every: month}\nfields:"


def statuses(desk, period):
    with desk.open() as project:
        return {line.feed: line.status for line in period_status(project, parse_period(period), NOW)}


def tasks(desk):
    with desk.open() as project:
        return [task for feed in status(project, now=NOW) for task in feed.tasks]


def test_guarantees_make_no_spec_due_and_what_is_overdue_can_be_excused(desk):
    desk.onboard("s_2025-06.csv", sales(("A", 10)))
    desk.edit_schema("fields:", PROMISES)
    assert [task.summary for task in tasks(desk)] == [
        "The file for 2025-08 is late: it was due by 2025-09-07 09:00 UTC.",
        "The file for 2025-07 is missing: it was due by 2025-08-07 09:00 UTC.",
    ]
    months = [statuses(desk, f"2025-0{month}")["shop"] for month in (6, 7, 8, 9)]
    assert months == ["loaded", "missing", "late", "expected"]
    excuse = tasks(desk)[1].suggestions[0].command.split()
    desk.ok(*excuse)
    assert len(tasks(desk)) == 1 and statuses(desk, "2025-07") == {"shop": "excused"}
    desk.ok(*excuse, "--withdraw")
    assert statuses(desk, "2025-07") == {"shop": "missing"}
    assert desk.do(*excuse, "--withdraw").code == 4
    assert "Name 2025-07" in desk.do("excuse", "--feed", "shop", "--period", "2025-07-04", "--reason", "Shut.").err
    assert desk.do(*excuse, "--through", "2025-01-01").code == desk.do(*excuse, actor="schemagate").code == 2


def test_a_month_lists_every_feed_with_rows_and_exact_totals(desk):
    desk.onboard("s_2025-07-01.csv", sales(("A", "0.10"), ("B", "0.20")), "--load", "period")
    desk.send("s_2025-07-02.csv", sales(("A", "0.30"), ("B", "0.40")))
    desk.send("s_2025-07-02_fixed.csv", sales(("A", "0.30"), ("B", "0.50")))
    desk.configure("silent")
    desk.configure("quarterly", guarantees={"due": "0 9 1 3,6,9,12 *"})
    desk.configure("broken", guarantees={"grace": "long"})
    others = {"silent": "missing", "broken": "fault"}
    assert statuses(desk, "2025-07") == others | {"shop": "held", "quarterly": "not-due"}
    desk.ok("release", 3, "--reason", "A correction.")
    [shop] = desk.ok("status", "--period", "2025-07", "--feed", "shop", "--json").json["feeds"]
    assert (shop["status"], shop["deliveries"], shop["rows"], float(shop["totals"]["amount"])) == (
        "loaded",
        [1, 3],
        4,
        1.1,
    )
    assert "amount 1.10\n" in desk.ok("status", "--period", "2025-07").out


def test_a_file_without_a_date_yet_may_be_for_a_missing_period(desk):
    desk.ingest("july.csv", sales(("A", 10)))
    [shop] = desk.ok("status", "--period", "2025-07", "--json").json["feeds"]
    assert shop["status"] == "missing" and "1 file that has not loaded has no date yet" in shop["summary"]


def test_a_retracted_file_leaves_its_period_unfilled(desk):
    desk.onboard("s_2025-08.csv", sales(("A", 10)))
    desk.edit_schema("fields:", PROMISES)
    desk.ok("retract", 1, "--reason", "Wrong year.")
    assert statuses(desk, "2025-08") == {"shop": "late"}
