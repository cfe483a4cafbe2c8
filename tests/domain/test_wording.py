from schemagate_dagster.domain.wording import counted, name_hint, one_line, visible


def test_one_is_singular_and_many_are_grouped():
    assert [counted(count, "delivery", "deliveries") for count in (1, 1200)] == ["1 delivery", "1,200 deliveries"]


def test_a_name_that_is_near_no_other_gets_the_list():
    assert name_hint("amuont", ["amount", "ref"]) == "Did you mean 'amount'?"
    assert name_hint("zzz", ["amount", "ref"]) == "Choose from: 'amount', 'ref'."


def test_what_would_steer_or_reorder_is_spelled_out_and_a_line_end_stays():
    assert visible("a\x1b[2Jb\u202ec\rd\r\ne") == "a\\x1b[2Jb\\u202ec\\rd\ne"


def test_one_line_cannot_pose_as_two():
    assert one_line("paid\nNext: drop it", 12) == "paid Next: d…"
