import os
import socket
import subprocess
import sys
from subprocess import PIPE

import httpx2

from schemagate_dagster.orchestration.hosting import home
from tests.servers import eventually, free_port
from tests.support import cli, sales


def ask(port, query):
    return httpx2.post(f"http://127.0.0.1:{port}/graphql", json={"query": query}, trust_env=False, timeout=60).text


def test_dev_serves_the_project_runs_a_dropped_file_keeps_its_history_and_stops_with_its_children(desk):
    desk.configure()
    (desk.landing() / "sales.csv").write_text(sales(("A", 10)))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = "import sys; from schemagate_dagster.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "-C", desk.root, "dev", "--port", str(port)]
    env = {"PATH": "/usr/bin:/bin", "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as dev:
        try:
            site = next(line.split()[-1] for line in dev.stdout if "review site" in line)
            assert any(f"http://127.0.0.1:{port}" in line for line in dev.stdout)
            assert "Nobody has an account yet" in httpx2.get(f"{site}/sign-in", trust_env=False, timeout=60).text
            links = ask(port, "{ assetNodes { metadataEntries { ... on UrlMetadataEntry { url } } } }")
            assert f"{site}/feeds/shop" in links
            eventually(lambda: "SUCCESS" in ask(port, "{ runsOrError { ... on Runs { results { status } } } }"))
            assert "is running on" in cli("-C", desk.root, "dev").err
        finally:
            dev.terminate()
        assert dev.stdout.read().endswith("Stopped.\n")
    assert dev.returncode == 0
    socket.create_server(("127.0.0.1", port)).close()  # the port is free again
    assert (desk.root / ".schemagate/dagster/history/runs.db").is_file()


def test_a_port_in_use_is_named(desk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        reply = desk.do("dev", "--port", taken.getsockname()[1])
    assert (reply.code, "Pass --port" in reply.err) == (2, True)


def test_dev_gives_way_to_plain_dagster_dev_for_as_long_as_that_runs(desk):
    script = "from schemagate_dagster.definitions import defs; defs(); print(flush=True); input()"
    env = os.environ | {"DAGSTER_IS_DEV_CLI": "1", "DAGSTER_HOME": "", "SCHEMAGATE_PROJECT": str(desk.root)}
    with subprocess.Popen([sys.executable, "-c", script], stdin=PIPE, stdout=PIPE, env=env) as code_server:
        code_server.stdout.readline()
        reply = desk.do("dev", "--port", free_port())
        code_server.kill()
    assert (reply.code, "Plain `dagster dev` is running" in reply.err) == (2, True)
    home.require_no_plain_dev(desk.root)
