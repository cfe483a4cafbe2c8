"""Scores a provider on invented senders. Run: python -m benchmarks.matching.synthetic"""

import csv
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click

from benchmarks.matching.senders import Sender, SentColumn, senders
from schemagate_dagster.cli.printing.terminal import print_table, say
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.domain.spec import Proposal
from schemagate_dagster.matching import Answer, Knowledge, Provider, Question
from schemagate_dagster.matching.chain import Chain
from schemagate_dagster.matching.providers import load_provider
from schemagate_dagster.pipeline.sandbox.match import profile_file

Outcome = tuple[SentColumn, Proposal]
_FIGURES = ("columns", "precision", "recall", "decoys mapped", "wrong in bulk")


@dataclass(frozen=True)
class Overconfident:
    provider: Provider

    def answer(self, question: Question) -> Answer:
        answer = self.provider.answer(question)
        return replace(answer, guesses=[replace(g, confidence=min(g.confidence + 0.25, 1)) for g in answer.guesses])


def profiled(sender: Sender, settings: Settings) -> Profile:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "sender.csv"
        with file.open("w", newline="", encoding="utf-8") as out:
            csv.writer(out).writerows(zip(*([c.header, *c.cells] for c in sender.columns), strict=True))
        return profile_file(file)


def outcomes(
    files: Sequence[tuple[Sender, Profile]], settings: Settings, provider: Provider | None, facts: bool
) -> list[Outcome]:
    found: list[Outcome] = []
    for sender, profile in files:
        chain = Chain(profile, sender.schema, settings, {})
        if facts:
            chain.apply_facts()
        if provider:
            chain.ask(provider, Knowledge())
        matched = chain.finish()
        for note in matched.notes:
            say(note, color="yellow")
        found += zip(sender.columns, matched.proposals, strict=True)
    return found


def figures(results: Sequence[Outcome]) -> list[object]:
    """The bulk queue holds the proposals that need no decision of their own."""
    mapped = [(column, proposal) for column, proposal in results if proposal.target]
    right = sum(column.target == proposal.target for column, proposal in mapped)
    true = sum(bool(column.target) for column, _ in results)
    decoys = sum(not column.target for column, _ in mapped)
    bulk = sum(column.target != proposal.target and not proposal.needs_decision for column, proposal in mapped)
    return [len(results), _share(right, len(mapped)), _share(right, true), _share(decoys, len(results) - true), bulk]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.3f}" if whole else "-"


def _breakdown(title: str, results: Sequence[Outcome], group: Callable[[SentColumn, Proposal], str], n: int) -> None:
    groups = defaultdict(list)
    for result in results:
        groups[group(*result)].append(result)
    say()
    print_table([title, *_FIGURES[:n]], ([name, *figures(each)[:n]] for name, each in sorted(groups.items())))


def _band(column: SentColumn, proposal: Proposal) -> str:
    low = min(int(10 * proposal.model.raw_confidence), 9) if proposal.model else 0
    return f"{low / 10:.1f} to {(low + 1) / 10:.1f}"


@click.command(help=__doc__)
@click.option("--provider", default="heuristic", show_default=True)
@click.option("--model", help="The provider's model.")
@click.option("--seed", default=1, show_default=True)
@click.option("--senders", "each", default=15, show_default=True, help="For each of the four schemas.")
@click.option("-v", "--verbose", is_flag=True, help="Break down every run, and list the chain's mistakes.")
def main(provider: str, model: str | None, seed: int, each: int, verbose: bool) -> None:
    settings = Settings(provider=provider, model_id=model)
    files = [(sender, profiled(sender, settings)) for sender in senders(seed, each)]
    honest = load_provider(settings)
    runs = {
        name + suffix: outcomes(files, settings, each_provider, facts)
        for name, facts in (("chain", True), ("model only", False))
        for suffix, each_provider in (("", honest), (", overconfident", honest and Overconfident(honest)))
    }
    print_table(["run", *_FIGURES], ([name, *figures(results)] for name, results in runs.items()))
    for name in runs if verbose else ["chain"]:
        _breakdown(f"{name}: tier", [r for r in runs[name] if r[1].target], lambda _, proposal: proposal.tier, 2)
        _breakdown(f"{name}: perturbation", runs[name], lambda column, _: column.perturbation, 4)
        _breakdown(f"{name}: raw confidence", [r for r in runs[name] if r[1].model], _band, 2)
    if verbose:
        wrong = {(c.header, c.target or "", p.target or "") for c, p in runs["chain"] if c.target != p.target}
        print_table(["header", "true", "proposed"], sorted(wrong))


if __name__ == "__main__":
    main()
