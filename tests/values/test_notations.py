import pytest

from schemagate_dagster.domain.profile import DATE_ORDERS, DECIMAL_MARKS
from schemagate_dagster.values import Reading, reading_of, settle
from schemagate_dagster.values.profiling import SAMPLE_ROWS
from tests.values.support import stage

DATE, NUMBER = {"name": "v", "type": "date"}, {"name": "v", "type": "number"}
OPEN, DAY_FIRST, MONTH_FIRST = "03/04/2026", "23/04/2026", "04/23/2026"


def later(folder, first, columns, *fields):
    spec = stage(folder, first).spec(*fields or [DATE])
    return reading_of(spec.proposals[0], spec, stage(folder, columns).profile)


@pytest.mark.parametrize(("field", "text", "choices"), [(DATE, OPEN, DATE_ORDERS), (NUMBER, "1.200", DECIMAL_MARKS)])
def test_a_column_that_reads_two_ways_is_asked_about_and_never_guessed(tmp_path, field, text, choices):
    staged = stage(tmp_path, {"v": [text]})
    assert staged.spec(field).proposals[0].choices == choices
    assert staged.load(field).reasons[1].startswith("reads two ways")


@pytest.mark.parametrize(
    ("field", "texts"),
    [(DATE, ["2026-03-04", "04/04/2026", "Mar 4, 2026 10:11:12", "2026-03-04 10.11.12"]), (NUMBER, ["1 200", "0.125"])],
)
def test_nothing_is_asked_when_both_readings_agree(tmp_path, field, texts):
    assert stage(tmp_path, {"v": texts}).spec(field).proposals[0].choices == ()


def test_one_value_outside_the_sample_settles_a_long_column(tmp_path):
    rows = 4 * SAMPLE_ROWS
    columns = {"v": [OPEN] * rows + [MONTH_FIRST], "n": ["1"] * rows + ["1.200"], "s": [None] * rows + ["x"]}
    dates, numbers, sparse = stage(tmp_path, columns).profile.columns
    assert (dates.date_order.shown, numbers.decimal_mark.open, sparse.samples) == ("month-first", True, ("x",))


def test_the_rest_of_the_file_settles_a_column_only_if_it_agrees(tmp_path):
    assert stage(tmp_path, {"v": [OPEN], "a": [DAY_FIRST]}).spec(DATE).proposals[0].read_as == "day-first"
    assert stage(tmp_path, {"v": [OPEN], "a": [DAY_FIRST], "b": [MONTH_FIRST]}).spec(DATE).proposals[0].choices


def test_a_code_that_passes_for_a_date_settles_no_other_spelling(tmp_path):
    assert stage(tmp_path, {"v": [OPEN], "sort code": ["09-27-33"]}).spec(DATE).proposals[0].choices


def test_a_column_that_shows_both_readings_is_asked_about(tmp_path):
    assert stage(tmp_path, {"v": [OPEN, DAY_FIRST, MONTH_FIRST]}).spec(DATE).proposals[0].choices == DATE_ORDERS


def test_an_approved_answer_is_not_asked_for_again(tmp_path):
    approved = stage(tmp_path, {"v": [MONTH_FIRST]}).spec(DATE)
    renamed = stage(tmp_path, {"new name": [OPEN]})
    proposal = renamed.spec(DATE).proposals[0].but(target="v")
    assert settle(proposal, approved.contract, renamed.profile, approved).read_as == "month-first"


def test_no_target_clears_the_question(tmp_path):
    staged = stage(tmp_path, {"v": [OPEN]})
    spec = staged.spec(DATE)
    assert settle(spec.proposals[0].but(target=None), spec.contract, staged.profile, None).choices == ()


def test_a_later_delivery_follows_the_approved_reading(tmp_path):
    assert later(tmp_path, {"v": [DAY_FIRST]}, {"v": [OPEN]}) == Reading("day-first")


def test_exchanged_day_and_month_are_noticed(tmp_path):
    assert later(tmp_path, {"v": [DAY_FIRST]}, {"v": [OPEN, OPEN, MONTH_FIRST]}).exchanged == "month-first"
    assert later(tmp_path, {"v": [DAY_FIRST]}, {"v": [OPEN], "a": [MONTH_FIRST]}).exchanged == "month-first"
    assert later(tmp_path, {"v": [DAY_FIRST]}, {"v": [OPEN, DAY_FIRST, *[MONTH_FIRST] * 2]}).exchanged == "month-first"


@pytest.mark.parametrize("others", [[OPEN] * 20, [DAY_FIRST] * 3, ["2026-01-01"] * 3])
def test_one_stray_value_is_a_rejected_row_and_no_exchange(tmp_path, others):
    spec = stage(tmp_path, {"v": [DAY_FIRST]}).spec(DATE)
    staged = stage(tmp_path, {"v": [MONTH_FIRST, *others]})
    assert reading_of(spec.proposals[0], spec, staged.profile) == Reading("day-first")
    assert staged.type(spec).reasons == {1: "is not a day-first date"}


def test_a_neighbour_approved_with_the_other_reading_is_no_witness(tmp_path):
    first, columns = {"v": [DAY_FIRST], "a": [MONTH_FIRST]}, {"v": [OPEN], "a": [MONTH_FIRST]}
    assert later(tmp_path, first, columns, DATE, {**DATE, "name": "a"}) == Reading("day-first")


def test_a_new_spelling_loads_if_it_reads_one_way_and_else_waits(tmp_path):
    assert later(tmp_path, {"v": ["2026-01-02"]}, {"v": [OPEN, DAY_FIRST]}) == Reading("day-first")
    assert later(tmp_path, {"v": ["2026-01-02"]}, {"v": [OPEN]}) == Reading(choices=DATE_ORDERS)
