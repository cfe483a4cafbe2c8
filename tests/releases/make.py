"""Keeps a small project as this release makes it, and the list of its names: python -m tests.releases.make

Run it once for each release, and never again for an earlier one. The signing key inside is for these tests alone.
"""

import json
import shutil
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.pipeline.people.support import PASSWORD, add_user
from tests.releases.interface import interface
from tests.support import Desk, sales

RENAMED = "Ref,Bought By,Amount,Sold On"
REFUNDS = """\
name: refunds
key: [refund]
fields:
  - {name: refund}
  - {name: ref, references: sales.ref}
  - {name: card, sensitive: true, publish: pseudonym}
  - {name: amount, type: number, required: true}
"""
REFUNDED = "Refund,Ref,Card,Amount\nR1,A,4111,12\nR2,B,4222,25\nR3,D,4333,31\nR4,E,4444,9\nAlles,,,77\n"


def play(desk):
    """Leaves a delivery in each state: loaded, retracted, purged, released, held and waiting. Also an account."""
    desk.ingest("s_2026-01.csv", sales(("A", 100), ("B", 200)))
    desk.ok("rule", "scale", desk.propose()["spec"], "amount", "0.01")
    desk.approve(1)
    desk.send("s_2026-02.csv", sales(("B", 300), ("C", 400)))
    desk.ok("retract", 2, "--reason", "wrong month", actor="lee")
    desk.send("payroll.csv", "Name,Salary\nX,1\nY,2\n")
    desk.ok("dismiss", 3, "--reason", "not ours", actor="lee")
    for person in ("omar", "lee"):
        desk.ok("purge", 3, "--reason", "not ours", actor=person)
    desk.ok("audit", "rotate-key")
    desk.send("s_2026-03.csv", sales(("D", 500), ("E", 100), ("F", "TBD")))
    desk.ok("release", 4, "--reason", "F is void", actor="lee")
    desk.send("s_2026-04.csv", sales(("G", 200), ("H", 300), header=RENAMED))
    desk.ingest("other.csv", sales(("A", 7)), feed="other")
    desk.ok("approve", desk.propose(feed="other")["spec"], actor="omar")
    desk.ok("excuse", "--feed", "shop", "--period", "2025-12", "--reason", "closed", actor="lee")
    add_user(desk, "kim", "viewer", password=PASSWORD)


def play_refunds(desk):
    """Leaves an answered question, a reference, pseudonyms and an approved correction, in a second table."""
    (desk.root / "schemas/refunds.yaml").write_text(REFUNDS)
    desk.ok("feed", "add", "bank", "--schema", "refunds", "--load", "period")
    desk.ok("ingest", "--feed", "bank", desk.file("r_2026-03.csv", REFUNDED))
    spec = desk.propose(feed="bank")
    [total] = spec["questions"]
    desk.ok("answer", total["id"], "skip", actor="omar")
    desk.approve(spec["spec"])
    desk.ok("materialize", "--feed", "bank")
    desk.ok("correct", spec["delivery"], "--row", 2, "Ref=B", "--reason", "mistyped")
    desk.ok("correct", spec["delivery"], "--approve", actor="lee")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    release = version("schemagate-dagster")
    with tempfile.TemporaryDirectory() as folder:
        desk = Desk(Path(folder))
        play(desk)
        play_refunds(desk)
        (desk.root / "rows.json").write_text(json.dumps(desk.rows()))
        (desk.root / "refunds.json").write_text(json.dumps(desk.rows("refunds")))
        for transient in ("scratch", "locks"):
            shutil.rmtree(desk.root / ".schemagate" / transient)
        with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz"), "x:xz") as archive:
            archive.add(desk.root, "project", filter=anonymous)
    with tempfile.TemporaryDirectory() as folder:
        names = sorted(interface(Path(folder)))
        Path(__file__).with_name(f"{release}.txt").write_text("".join(f"{name}\n" for name in names), "utf-8")
