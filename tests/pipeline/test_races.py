from collections import Counter

import pytest

from tests.pipeline.support import NO_STATISTICS, PATIENCE, Child, csv, new_desk, processes, table
from tests.support import cli


def together(work, *each):
    barrier = processes().Barrier(len(each), timeout=PATIENCE)
    return [child.result() for child in [Child(work, barrier, *arguments) for arguments in each]]


def work_a_feed(barrier, desk, feed, person, files):
    barrier.wait()
    replies = [desk.do("run", "--feed", feed, *files, actor=person)]
    spec = desk.propose(feed=feed)["spec"]
    return [*replies, desk.do("approve", spec, actor=person), desk.do("materialize", "--feed", feed, actor=person)]


def approve(barrier, desk, spec, person):
    barrier.wait()
    return cli("-C", desk.root, "--actor", person, "approve", spec).code


def test_eight_processes_that_ingest_approve_and_load_lose_and_double_nothing(tmp_path):
    desk, jobs, expected = new_desk(tmp_path), [], []
    for feed in ("north", "east", "south", "west"):
        desk.configure(feed, load="append", drift=NO_STATISTICS)
        both_send = desk.file("both.csv", csv("both", A=(1, 1)))
        expected.append((feed, "A", 1))
        for amount, person in enumerate(("omar", "lee"), 2):
            own = desk.file(f"{feed}-{person}.csv", csv(feed, B=(amount, 1)))
            jobs.append((desk, feed, person, [both_send, own]))
            expected.append((feed, "B", amount))
    for reply in (reply for replies in together(work_a_feed, *jobs) for reply in replies):
        assert reply.code in (0, 3) or " is active" in reply.err, reply.err
    assert [row[:3] for row in table(desk)] == sorted(expected)
    assert sorted(row[3] for row in table(desk)) == list(range(1, 13))
    actions = Counter(desk.actions())
    assert [actions[f"delivery.{what}"] for what in ("received", "judged", "loaded")] == [12, 12, 12]
    assert [actions[f"spec.{what}"] for what in ("proposed", "approved", "switched")] == [4, 4, 4]
    # Only the first feed to be approved had the table to itself.
    assert actions["spec.approval"] == 7
    desk.ok("audit", "verify", "--tables")


@pytest.mark.parametrize(
    ("people", "codes", "status"), [(("omar", "lee"), [0, 0], "active"), (("omar", " OMAR"), [0, 2], "pending")]
)
def test_two_approvals_that_race_count_each_person_once(tmp_path, people, codes, status):
    desk = new_desk(tmp_path)
    desk.edit_schema("key: [ref]", "key: [ref]\npublished: true")
    desk.ingest("a.csv", csv("a", A=(1, 1)))
    spec = desk.propose()["spec"]
    assert sorted(together(approve, *((desk, spec, person) for person in people))) == codes
    assert (desk.review(spec)["status"], desk.actions().count("spec.approval")) == (status, codes.count(0))
    desk.ok("audit", "verify", "--tables")


def test_of_two_feeds_that_race_for_a_table_only_one_gets_by_with_one_approver(tmp_path):
    desk, specs = new_desk(tmp_path), []
    for feed in ("north", "south"):
        desk.ingest("a.csv", csv(feed, A=(1, 1)), feed=feed)
        specs.append(desk.propose(feed=feed)["spec"])
    assert together(approve, *((desk, spec, "omar") for spec in specs)) == [0, 0]
    assert sorted(desk.review(spec)["status"] for spec in specs) == ["active", "pending"]
    desk.ok("audit", "verify", "--tables")
