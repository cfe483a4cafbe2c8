import contextlib
import io
import re
import runpy
import shlex
import shutil
from pathlib import Path

from tests.support import ROOT, cli, sales

DOCS = ROOT / "docs"
STEP = re.compile(r"cat > (\S+) <<'END'\n(.*?)END\n|([^\n]+)\n", re.DOTALL)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_commands(script):
    printed = ""
    for path, content, line in STEP.findall(script):
        if path:
            Path(path).write_text(content, "utf-8")
            continue
        program, *words = shlex.split(line, comments=True)
        if program == "cp":
            for file in Path().glob(words[0]):
                shutil.copy(file, words[1])
            continue
        reply = cli(*words)
        assert (program, reply.code) == ("schemagate", int(line.partition("# exits with")[2] or 0)), (line, reply)
        printed += reply.out
    return printed


def run_python(code):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, {})
    return printed.getvalue()


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = everything = ""
    for language, text in blocks("tutorial.md"):
        if language == "text":
            assert text in printed, printed
        else:
            printed = {"bash": run_commands, "python": run_python}[language](text)
            everything += printed
    assert "The record verifies" in everything


def test_the_readme_opens_with_a_project_that_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    schema, feed, commands, definitions = (text for _, text in blocks("../README.md")[:4])
    for text in (schema, feed):
        path = Path(re.match(r"# (\S+\.yaml)", text)[1])
        path.parent.mkdir(parents=True)
        path.write_text(text)
    assert "schemagate dev" in run_commands(commands.partition("schemagate dev")[0])
    assert run_python(f"{definitions}print(len(defs.resolve_all_asset_keys()))") == "7\n"


def test_the_python_example_runs(desk, monkeypatch):
    monkeypatch.chdir(desk.folder)
    Path("july.csv").write_text(sales("a,Alder,1,01/07/2026"))
    [example] = [text for language, text in blocks("ecosystem.md") if language == "python"]
    assert "july.csv loaded 1" in run_python(example)


def test_the_reference_is_current():
    script = runpy.run_path(str(DOCS / "make_reference.py"))
    is_current = script["PAGE"].read_text("utf-8") == script["reference"]()
    assert is_current, "docs/reference.md is stale. Run: make docs"
