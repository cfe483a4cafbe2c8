"""Proposing a spec, and deciding its columns."""

from typing import get_args

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.documents import spec_json
from schemagate_dagster.cli.printing.specs import print_spec, report_spec, view_spec
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.changes import describe_rule
from schemagate_dagster.domain.profile import ReadAs
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.decisions import answering
from schemagate_dagster.pipeline.decisions import review as reviewing
from schemagate_dagster.pipeline.steps import propose as proposing
from schemagate_dagster.pipeline.views.specs import spec_view


@click.command()
@options.feed
@options.delivery
@options.provider
@click.option("--force", is_flag=True, help="Always propose a new version. It replaces a pending one.")
@options.json
@click.pass_obj
def propose(
    call: Invocation, feed: str, delivery: int | None, provider: str | None, force: bool, as_json: bool
) -> None:
    """Propose a feed's spec, or show the pending one."""
    call.use_provider(provider)
    view = view_spec(call, proposing.propose(call.project, call.actor, feed, delivery, force).number)
    if as_json:
        print_json(spec_json(view))
    else:
        print_spec(call, view)


@click.command()
@options.any_feed
@click.option("--spec", type=options.NUMBER, metavar="N", help="Only this spec, whatever its status.")
@click.option("--all", "every", is_flag=True, help="Also show specs that are already decided.")
@click.option("-v", "--verbose", is_flag=True, help="Also show evidence, other candidates and more samples.")
@options.json
@click.pass_obj
def review(call: Invocation, feed: str | None, spec: int | None, every: bool, verbose: bool, as_json: bool) -> None:
    """Show proposals, with their reasons and sample values."""
    project = call.project
    if spec is not None:
        views = [view_spec(call, spec)]
    else:
        if feed:
            project.files.require_feed(feed)
        states = map(project.state, [feed] if feed else project.files.feed_names())
        views = [spec_view(project, f, n) for f in states for n, state in f.specs.items() if every or state.is_open]
    if as_json:
        return print_json({"specs": [spec_json(view) for view in views]} if spec is None else spec_json(views[0]))
    for at, view in enumerate(views):
        if at:
            say()
        print_spec(call, view, verbose)
    if not views:
        say("No spec waits for review.")
        call.suggest([Suggestion("status", "to see what else needs you")])
    return None


@click.command()
@click.argument("question", metavar="ID")
@click.argument("choice")
@options.comment
@options.json
@click.pass_obj
def answer(call: Invocation, question: str, choice: str, comment: str, as_json: bool) -> None:
    """Answer a question of a pending spec. The answer is kept for later files."""
    spec = answering.answer(call.project, call.actor, question, choice, comment)
    report_spec(call, spec.number, f"Question {question} is answered: {choice}.", as_json)


@click.command()
@click.argument("ids", nargs=-1, required=True, type=options.NUMBER, metavar="ID...")
@click.option(
    "--read-as",
    multiple=True,
    type=click.Choice(get_args(ReadAs)),
    help="How to read a column whose dates or numbers are ambiguous.",
)
@options.comment
@options.json
@click.pass_obj
def accept(call: Invocation, ids: tuple[int, ...], read_as: tuple[ReadAs, ...], comment: str, as_json: bool) -> None:
    """Accept the proposed mapping of one or more columns."""
    specs = reviewing.accept(call.project, call.actor, ids, read_as, comment)
    if as_json and len(specs) > 1:
        return print_json({"specs": [spec_json(view_spec(call, spec.number)) for spec in specs]})
    for spec in specs:
        accepted = ", ".join(str(number) for number in ids if number in spec.proposal_ids)
        report_spec(call, spec.number, f"Accepted {accepted}.", as_json)
    return None


@click.command()
@options.number
@click.argument("target")
@options.reason
@options.json
@click.pass_obj
def override(call: Invocation, number: int, target: str, reason: str, as_json: bool) -> None:
    """Set a column's target by hand. A column that had that target becomes an extension."""
    spec = reviewing.override(call.project, call.actor, number, target, reason)
    rules = [describe_rule(rule) for rule in call.project.spec(spec).rules_of(target)]
    done = f"Proposal {number} now fills {target}." + "".join(f" A rule applies ({rule})." for rule in rules)
    report_spec(call, spec.number, done, as_json)


@click.command()
@options.number
@options.reason
@click.option("--drop", is_flag=True, help="Leave the column out of the table.")
@options.json
@click.pass_obj
def demote(call: Invocation, number: int, reason: str, drop: bool, as_json: bool) -> None:
    """Publish a column as text in an extension column, or leave it out."""
    spec = reviewing.demote(call.project, call.actor, number, reason, drop)
    extension = spec.numbered(call.project.spec(spec))[number].extension
    report_spec(
        call, spec.number, f"Proposal {number} {f'goes to {extension}' if extension else 'is left out'}.", as_json
    )
