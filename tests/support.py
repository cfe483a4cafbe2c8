"""A project in a temporary folder, driven through the command line as its users would."""

import contextlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from schemagate_dagster.cli import main
from schemagate_dagster.pipeline.project import Project

ROOT = Path(__file__).parents[1]
SALES = """\
name: sales
key: [ref]
fields:
  - {name: ref, description: The order's reference.}
  - {name: customer, aliases: [client]}
  - {name: amount, type: number, unit: usd, required: true}
  - {name: sold_on, type: date}
"""
HEADER = "Ref,Customer,Amount,Sold On"


def sales(*rows, header=HEADER):
    """CSV text. A row is a line, or a (ref, amount) pair."""
    lines = [row if isinstance(row, str) else f"{row[0]},Alder,{row[1]},2026-01-15" for row in rows]
    return "\n".join([header, *lines, ""])


@dataclass
class Reply:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def cli(*words):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(word) for word in words])
    return Reply(code, out.getvalue(), err.getvalue())


class Desk:
    """dana sends files and proposes; omar and lee review."""

    def __init__(self, folder: Path, schema: str | None = SALES):
        self.folder, self.root, self.schema = folder, folder / "project", "sales"
        if schema:
            self.schema = yaml.safe_load(schema)["name"]
            self.ok("init", "--schema", self.file("schema.yaml", schema))

    def do(self, *words, actor="dana"):
        return cli("-C", self.root, "--actor", actor, *words)

    def ok(self, *words, actor="dana"):
        reply = self.do(*words, actor=actor)
        assert reply.code == 0, reply.out + reply.err
        return reply

    def open(self):
        return Project.open(self.root)

    def file(self, name, content):
        path = self.folder / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def landing(self, feed="shop"):
        return self.root / "feeds" / feed / "landing"

    def configure(self, feed="shop", **settings):
        path = self.root / "feeds" / feed / "feed.yaml"
        if not path.exists():
            self.ok("feed", "add", feed, "--schema", self.schema)
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | settings))

    def edit_schema(self, old, new):
        path = self.root / "schemas" / f"{self.schema}.yaml"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def ingest(self, name, content, *options, feed="shop"):
        reply = self.ok("ingest", "--feed", feed, "--schema", self.schema, "--json", *options, self.file(name, content))
        return reply.json["deliveries"][0]["id"]

    def propose(self, *options, feed="shop"):
        return self.ok("propose", "--feed", feed, "--json", *options).json

    def review(self, spec):
        return self.ok("review", "--spec", spec, "--json").json

    def approve(self, spec):
        """Accepts what needs a decision, then approves as many people as it takes."""
        if ids := [p["id"] for p in self.review(spec)["proposals"] if p["needs_decision"]]:
            self.ok("accept", *ids, actor="omar")
        if self.ok("approve", spec, "--json", actor="omar").json["status"] == "pending":
            self.ok("approve", spec, actor="lee")
        return spec

    def onboard(self, name, content, *options, feed="shop"):
        """From a first file to published rows. Returns the spec."""
        self.ingest(name, content, *options, feed=feed)
        spec = self.approve(self.propose(feed=feed)["spec"])
        self.ok("materialize", "--feed", feed)
        return spec

    def send(self, name, content, *options, feed="shop"):
        """Ingests and materializes. Returns the delivery's report."""
        number = self.ingest(name, content, *options, feed=feed)
        reply = self.do("materialize", "--feed", feed)
        assert reply.code in (0, 3), reply.out + reply.err
        return self.report(number, feed=feed)

    def report(self, number, feed="shop"):
        return self.do("drift", "--feed", feed, "--delivery", number, "--json").json

    def remediate(self, feed="shop"):
        """Proposes an expand spec for the latest delivery, approves it and switches to it."""
        spec = self.approve(self.ok("drift", "--feed", feed, "--remediate", "--json").json["spec"])
        self.ok("switch", spec, actor="lee")
        return spec

    def rows(self, table=None):
        out = self.folder / "export.jsonl"
        reply = self.do("export", table or self.schema, "--out", out)
        assert reply.code in (0, 4), reply.err
        return [json.loads(line) for line in out.read_text().splitlines()] if reply.code == 0 else []

    def amounts(self):
        return sorted((row["ref"], float(row["amount"])) for row in self.rows())

    def actions(self):
        return [e["event"]["action"] for e in self.ok("audit", "show", "--limit", 9999, "--json").json["entries"]]


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]
