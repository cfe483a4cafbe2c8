"""An unforeseen error in any step stays with its delivery."""

import pytest

from schemagate_dagster.pipeline import running
from schemagate_dagster.pipeline.steps import drafting, judge, receive, staging
from tests.support import sales

BAD = "bad.csv"
STEPS = {
    "receive": (receive, "_archive", lambda project, journal, arrival, *_: arrival.name == BAD),
    "stage": (staging, "read_anew", lambda project, delivery, *_: delivery.file == BAD),
    "judge": (judge, "_typed", lambda project, state, delivery, *_: delivery.file == BAD),
    "propose": (drafting, "draft", lambda project, actor, state, delivery, *_: delivery.file == BAD),
    "publish": (
        running,
        "publish",
        lambda project, actor, feed, joining: any(project.state(feed).delivery(n).file == BAD for n in joining),
    ),
}


@pytest.mark.parametrize("by", ["run", "sensors"])
@pytest.mark.parametrize("step", STEPS)
def test_every_other_file_loads_and_status_shows_the_cause(desk, deploy, monkeypatch, step, by):
    for feed in ("shop", "stall"):
        desk.onboard("first.csv", sales((f"{feed}0", 10)), feed=feed)
    module, name, is_bad = STEPS[step]
    real = getattr(module, name)

    def failing(*arguments, **options):
        if is_bad(*arguments):
            raise ZeroDivisionError("unforeseen")
        return real(*arguments, **options)

    monkeypatch.setattr(module, name, failing)
    bad = sales(("bad", 11))
    (desk.landing() / BAD).write_text(bad.replace("Amount", "Sum") if step == "propose" else bad)
    for feed in ("shop", "stall"):
        (desk.landing(feed) / "good.csv").write_text(sales((f"{feed}1", 12)))
    if by == "run":
        assert desk.do("run").code in (2, 3)
    else:
        deploy().settle()
    assert [ref for ref, _ in desk.amounts()] == ["shop0", "shop1", "stall0", "stall1"]
    [cause] = [t["summary"] for t in desk.do("status", "--json").json["needs_attention"] if BAD in t["summary"]]
    assert "ZeroDivisionError" in cause

    monkeypatch.undo()
    desk.do("run")
    assert "ZeroDivisionError" not in desk.do("status").out
    assert len(desk.rows()) == 4 + (step != "propose")
