"""Proposals as a table. `first_id` is the first one's number, if they belong to a spec."""

import shutil
import sys
import textwrap
from collections.abc import Sequence

from schemagate_dagster.cli.printing.documents import samples_of
from schemagate_dagster.cli.printing.terminal import print_table, say, shorten
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.spec import MODEL_DOUBT, Proposal, Tier

_TABLE_WIDTH = 140
"""On a narrower terminal, six columns would break every word, so proposals are listed."""


def print_proposals(
    proposals: Sequence[Proposal], profile: Profile | None = None, first_id: int = 1, verbose: bool = False
) -> None:
    rows = [
        (
            f"{number}{'*' if proposal.needs_decision else ''}",
            proposal.source,
            proposal.target or f"({proposal.extension or 'left out'})",
            "" if proposal.tier is Tier.NONE else f"{proposal.tier} {proposal.confidence:.2f}",
            "\n".join(shorten(sample, 24) for sample in samples_of(proposal, profile)[: None if verbose else 1]),
            "\n".join(_reasons(proposal, verbose)),
        )
        for number, proposal in enumerate(proposals, first_id)
    ]
    if sys.stdout.isatty() and (width := shutil.get_terminal_size().columns) < _TABLE_WIDTH:
        for mark, column, target, tier, samples, why in rows:
            say(f"{mark:<5}{column} → {target}  {tier}".rstrip(), bold=mark.endswith("*"))
            lines = why.splitlines()
            if samples:
                lines.insert(0, f"Such as: {' | '.join(samples.splitlines())}")
            for line in lines:
                say(textwrap.indent(textwrap.fill(line, max(width - 5, 20)), " " * 5))
    else:
        print_table(["#", "column", "target", "tier", "samples", "why"], rows)
    if any(proposal.needs_decision for proposal in proposals):
        say("* needs a decision")


def _reasons(proposal: Proposal, verbose: bool) -> list[str]:
    lines = [proposal.rationale]
    if proposal.decided_by:
        lines.append(f"Decided by {proposal.decided_by}.")
    else:
        lines += [doubt for doubt in proposal.doubts if doubt != MODEL_DOUBT]  # the tier says that
    if proposal.choices and not proposal.read_as:
        lines.append(f"Reads two ways: {' or '.join(proposal.choices)}?")
    elif proposal.read_as:
        lines.append(f"Read {proposal.read_as}.")
    if proposal.drops_time:
        lines.append("The time of day is dropped.")
    if verbose:
        lines += proposal.evidence
    if proposal.runners_up and (verbose or proposal.needs_decision):
        lines.append("Runners-up: " + ", ".join(f"{c.target} {c.score:.2f}" for c in proposal.runners_up))
    return [line for line in lines if line]
