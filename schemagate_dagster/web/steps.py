"""Words a `Suggestion` for the site: a link to the page that does it, or else who can do it in a terminal.

An error that a handler raises is shown so without more ado. To list suggestions in a template:

    {% import "steps.html" as steps %}
    {{ steps.listed(view.suggestions) }}

When the site learns to do a further command, add it to one of the tables here.
"""

from dataclasses import dataclass
from urllib.parse import urlencode

from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import deliveries_named

_ON_A_SPEC = {
    "review": "Open",
    "preview": "Preview",
    "rule": "Open the rules of",
    "approve": "Approve",
    "reject": "Reject",
    "switch": "Switch to",
    "revoke": "Revoke",
}
_ON_A_DELIVERY = {
    "report": "Open",
    "drift": "Open",
    "diff": "Open",
    "correct": "Correct",
}
_DECISIONS = ("release", "dismiss", "retract", "restore")
_ON_A_FEED = {
    "status": "Open",
    "drift": "Open",
    "run": "Check and load the files of",
    "materialize": "Check and load the files of",
    "ingest": "Upload a file to",
    "propose": "Propose a spec for",
}
_WHO = {"backfill": "An operator", "rebuild": "An operator", "purge": "An operator", "user": "An admin"}


@dataclass(frozen=True)
class Step:
    text: str
    """The link's words, or else who can run the command."""
    purpose: str
    path: str = ""
    command: str = ""


def on_site(suggestion: Suggestion) -> Step:
    action, number, feed, purpose = suggestion.action, suggestion.number, suggestion.feed, suggestion.purpose
    if number and action in _ON_A_SPEC:
        return Step(f"{_ON_A_SPEC[action]} spec {number}", purpose, f"/specs/{number}")
    if number and action in _DECISIONS:
        return Step(f"{action.capitalize()} {deliveries_named(suggestion.numbers)}", purpose, _decision(suggestion))
    if number and action in _ON_A_DELIVERY:
        page = "/correction" if action == "correct" else ""
        return Step(f"{_ON_A_DELIVERY[action]} delivery {number}", purpose, f"/deliveries/{number}{page}")
    if feed and action == "excuse":
        given = {"excuse": suggestion.option("--period") or "", "through": suggestion.option("--through") or ""}
        return Step(f"Excuse a file of {feed}", purpose, f"/feeds/{feed}?{urlencode(given)}#excuses")
    if action == "audit":
        return Step("Open the audit log", purpose, "/audit")
    if feed and action in _ON_A_FEED and not number:
        return Step(f"{_ON_A_FEED[action]} {feed}", purpose, f"/feeds/{feed}")
    if action in ("status", "review", "propose") and not number:
        return Step("Open the inbox", purpose, "/")
    return Step(_WHO.get(action, "Whoever runs this project"), purpose, command=f"schemagate {suggestion.command}")


def _decision(suggestion: Suggestion) -> str:
    """The page that shows what it would change, with its options chosen."""
    options = {
        "as_of": suggestion.option("--as-of"),
        "replaces": suggestion.option("--replaces"),
        "part": "yes" if suggestion.has("--part") else None,
    }
    given = {name: value for name, value in options.items() if value}
    return f"/decide?{urlencode({'verb': suggestion.action, 'id': suggestion.numbers, **given}, doseq=True)}"
