from pathlib import Path

from tests.releases.interface import interface


def test_no_released_command_option_route_json_key_or_python_name_has_gone(tmp_path):
    today = interface(tmp_path)
    lists = sorted(Path(__file__).parent.glob("*.txt"))
    assert lists
    for released in lists:
        assert sorted(set(released.read_text("utf-8").splitlines()) - today) == [], released.name
