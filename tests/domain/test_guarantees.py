import pydantic
import pytest

from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.guarantees import Guarantees

MONTHLY = {"due": "0 9 5 * *", "grace": "2d", "every": "month"}


@pytest.mark.parametrize(
    "wrong", [{"due": "soon"}, {"due": "0 0 31 2 *"}, {"due": "R R * * *"}, {"due": "* * * * * *"}, {"grace": "2"}]
)
def test_a_schedule_or_grace_that_cannot_be_kept_is_refused(wrong):
    with pytest.raises(pydantic.ValidationError, match="such as"):
        Guarantees(**wrong)


def test_a_feed_overrides_its_schema_key_by_key_or_altogether():
    defaults = Guarantees(**MONTHLY)
    assert Guarantees(grace="0").over(defaults) == Guarantees(due=MONTHLY["due"], every="month")
    assert Guarantees(inherit=False).over(defaults).due is None


def test_the_change_policy_holds_only_what_it_names():
    found = [Finding(kind=kind, severity=Severity.WARNING, summary="") for kind in ("new-category", "layout-returned")]
    assert [f.severity for f in Guarantees(hold_on=["new-category"]).enforce(found)] == [
        Severity.VALUES,
        Severity.WARNING,
    ]
