"""Scores a provider on a folder in Valentine's layout. Run: python -m benchmarks.matching.valentine FOLDER

Each pair is a folder, at any depth, with NAME_source.csv, NAME_target.csv and NAME_mapping.json."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import click

from schemagate_dagster.cli.printing.terminal import print_table, say
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.pipeline.sandbox.match import match_like, profile_file


def score_pair(mapping: Path, settings: Settings) -> Counter[str]:
    true = {(m["source_column"], m["target_column"]) for m in json.loads(mapping.read_text("utf-8"))["matches"]}
    stem = mapping.name.removesuffix("mapping.json")
    try:
        source, target = (profile_file(mapping.with_name(f"{stem}{side}.csv")) for side in ("source", "target"))
        matched = match_like(source, target, settings)
    except SchemagateError as error:
        say(f"{mapping.parent}: {error}", color="yellow")
        return Counter(pairs=1, true=len(true))
    for note in matched.notes:
        say(note, color="yellow")
    found = {(proposal.header, proposal.target) for proposal in matched.proposals if proposal.target}
    return Counter(pairs=1, true=len(true), found=len(found), right=len(found & true))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--provider", default="heuristic", show_default=True)
@click.option("--model", help="The provider's model.")
def main(folder: Path, provider: str, model: str | None) -> None:
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for mapping in sorted(folder.rglob("*mapping.json")):
        group = "/".join(mapping.relative_to(folder).parts[:-2]) or "."
        groups[group] += score_pair(mapping, Settings(provider=provider, model_id=model))
    if not groups:
        raise click.UsageError(f"{folder} holds no file named like NAME_mapping.json.")
    rows = []
    for group, n in [*groups.items(), ("all", sum(groups.values(), Counter[str]()))]:
        wholes = n["found"], n["true"], (n["found"] + n["true"]) / 2
        rows.append([group, n["pairs"], *(f"{n['right'] / (whole or 1):.3f}" for whole in wholes)])
    print_table(["group", "pairs", "precision", "recall", "F1"], rows)


if __name__ == "__main__":
    main()
