import pytest

from schemagate_dagster.config import load_schema, load_settings
from schemagate_dagster.domain.errors import Invalid


def schema(tmp_path, text):
    (tmp_path / "s.yaml").write_text(text)
    return load_schema(tmp_path / "s.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "name: s\nfields:\n  - name: a\n    requird: true\n",
            "line 4: unknown key 'requird'. Did you mean 'required'?",
        ),
        ("name: s\nfields:\n  - {name: a, type: float}\n", "line 3: type: should be 'string', 'integer'"),
        ("name: s\nkey: [b]\nfields: [{name: a}]\n", "the key names 'b', which is not a field"),
        ("name: s\nfields: [{name: a}, {name: A}]\n", "listed twice"),
        ("name: s\nname: t\nfields: [{name: a}]\n", "line 2: 'name' is set twice"),
        ("name: s\nfields: [{name: a, pattern: '('}]\n", "not a regular expression"),
        ("name: ../s\nfields: [{name: a}]\n", "line 1: name"),
        ("name: s\nfields: [\n", "not valid YAML"),
        ("name: s\nfields:\n\t- {name: a}\n", "has a tab"),
        ("", "'name' is missing"),
    ],
)
def test_an_error_names_the_file_and_the_place(tmp_path, text, message):
    with pytest.raises(Invalid, match=r"s\.yaml") as error:
        schema(tmp_path, text)
    assert message in str(error.value)


def test_codes_stay_text(tmp_path):
    field = schema(tmp_path, "name: s\nfields: [{name: a, allowed_values: [NO, 010, 1.50, yes]}]").fields[0]
    assert field.allowed_values == ("NO", "010", "1.50", "yes")


def test_a_cap_that_lets_a_model_outrank_a_fact_is_refused(tmp_path):
    (tmp_path / "schemagate.yaml").write_text("confidence: {model_cap: 0.85}")
    with pytest.raises(Invalid, match="may not outrank"):
        load_settings(tmp_path)


def test_the_environment_overrides_the_file(tmp_path, monkeypatch):
    (tmp_path / "schemagate.yaml").write_text("provider: anthropic")
    monkeypatch.setenv("SCHEMAGATE_PROVIDER", "none")
    assert load_settings(tmp_path).provider == load_settings(None).provider == "none"
