import os
import shutil
import subprocess
import sysconfig
from importlib.metadata import version

import click
import pytest

from schemagate_dagster.cli.app import schemagate
from tests.support import cli


def test_the_version_is_the_distributions():
    reply = cli("--version")
    assert reply.code == 0 and version("schemagate-dagster") in reply.out


def test_the_help_lists_each_command_with_its_own_summary():
    shown, context = " ".join(cli("--help").out.split()), click.Context(schemagate)
    for name in schemagate.list_commands(context):
        command = schemagate.get_command(context, name)
        assert command.hidden or f"{name} {command.get_short_help_str(90)}" in shown


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_each_shell_has_a_script(shell):
    assert f"_SCHEMAGATE_COMPLETE={shell}_complete" in cli("completion", shell).out


def test_bash_completes_commands_choices_and_feeds(desk):
    desk.configure()
    script = cli("completion", "bash").out
    for words in ("schemagate vali", "schemagate schema export --to o", f"schemagate -C {desk.root} run --feed s"):
        script += f"\nCOMP_WORDS=({words}); COMP_CWORD={len(words.split()) - 1}; _schemagate_completion schemagate\n"
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    command = [shutil.which("bash"), "-c", script + 'echo "${COMPREPLY[@]}"']
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["validate", "odcs", "shop"]
