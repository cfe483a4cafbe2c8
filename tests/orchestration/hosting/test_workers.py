"""`deploy/start`, with Dagster's own sensors and two workers that share no folder with it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.servers import eventually, free_port, open_folder, postgres_bin, running
from tests.support import ROOT, sales
from tests.team import Turnstile, other_machine, settle, sql

pytestmark = pytest.mark.usefixtures("only_our_own_servers")

BIN = Path(sys.executable).parent
START = ROOT / "deploy/start"
FEEDS = ("alder", "birch", "cedar")


def exported(file):
    script = '. "$0"; echo "$PGPASSWORD $REDISCLI_AUTH $SCHEMAGATE_BROKER"'
    values = subprocess.run(["bash", "-c", script, file], capture_output=True, text=True, check=True).stdout.split()
    return dict(zip(["PGPASSWORD", "REDISCLI_AUTH", "SCHEMAGATE_BROKER"], values, strict=True))


def test_feeds_load_from_s3_into_postgres_although_a_worker_is_killed_in_a_load(desk, bucket, monkeypatch, tmp_path):
    pg_dump = postgres_bin() / "pg_dump"
    if not shutil.which("redis-server"):
        pytest.skip("no Redis to start: install Debian's redis-server")
    for feed in FEEDS:
        desk.configure(feed, landing=f"{bucket.url}/{feed}")
        bucket.put(f"{feed}/.keep", "")
        desk.onboard("2026-01.csv", sales((f"{feed}1", 1), (f"{feed}2", 2)), feed=feed)
    desk.ok("move", "--archive", f"{bucket.url}/archive")
    settle(desk, wait_seconds=600, redeliver_seconds=15)
    log = tmp_path / "servers.log"

    with open_folder() as servers, ExitStack() as stack:
        env = os.environ | {"BIN": str(BIN), "WORKERS": "0", "PORT": str(free_port())}
        start = stack.enter_context(running(START, desk.root, servers, log=log, env=env))

        def until(look):
            eventually(lambda: start.poll() is not None or look(), log.read_text)
            assert start.poll() is None, log.read_text()

        until(lambda: "The servers' logs" in log.read_text())
        secrets = exported(servers / "env")
        for name, value in secrets.items():
            monkeypatch.setenv(name, value)
        url = yaml.safe_load((desk.root / "schemagate.yaml").read_text())["store"]
        history = f"{url.rpartition('/')[0]}/dagster"
        turnstile = Turnstile(url)
        stack.callback(turnstile.open)
        workers = {}
        for name in ("one", "two"):
            command = [BIN / "schemagate", "-C", other_machine(desk, name).root, "worker", "--name", name]
            workers[name] = stack.enter_context(running(*command, log=log, env=os.environ | {"PGAPPNAME": name}))
        for feed in FEEDS:
            bucket.put(f"{feed}/2026-02.csv", sales((f"{feed}2", 3), (f"{feed}3", 4)))

        until(turnstile.waiting)
        [victim] = turnstile.waiting()  # one table's loads take turns
        os.killpg(workers.pop(victim).pid, signal.SIGKILL)
        turnstile.open()
        until(lambda: sql(url, "SELECT count(*) FROM sales") == [(9,)])
        until(lambda: sql(history, "SELECT DISTINCT status FROM runs") == [("SUCCESS",)])

        assert desk.amounts() == [(f"{feed}{n}", amount) for feed in FEEDS for n, amount in ((1, 1), (2, 3), (3, 4))]
        assert desk.actions().count("delivery.loaded") == 6
        desk.ok("audit", "verify", "--tables")
        assert f"workers: celery@{next(iter(workers))}." in desk.ok("doctor").out
        dumps = [subprocess.check_output([pg_dump, database], text=True) for database in (url, history)]
        for secret in (*secrets.values(), os.environ["AWS_SECRET_ACCESS_KEY"]):
            assert not any(secret in text for text in (*dumps, log.read_text()))
    assert start.returncode == 0
