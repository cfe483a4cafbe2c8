from concurrent.futures import ThreadPoolExecutor

import pytest

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.errors import Unavailable
from schemagate_dagster.pipeline.running import materialize
from tests.servers import OwnPostgres, eventually, open_folder
from tests.team import FIRST, SECOND, Turnstile, settle

pytestmark = pytest.mark.usefixtures("only_our_own_servers")


def test_a_database_that_crashes_in_the_middle_of_a_load_loses_nothing(desk):
    def load():
        with desk.open() as project:
            materialize(project, SYSTEM, "shop")

    with open_folder() as folder, ThreadPoolExecutor() as pool:
        server = OwnPostgres(folder)
        try:
            settle(desk, wait_seconds=600)
            desk.ok("move", "--store", server.url, "--warehouse", server.url)
            desk.onboard("a.csv", FIRST)
            desk.ingest("b.csv", SECOND)
            turnstile = Turnstile(server.url)
            loading = pool.submit(load)
            eventually(lambda: turnstile.waiting() or loading.done())
            server.crash()
            server.start()
            turnstile.open()

            assert isinstance(loading.exception(), Unavailable)
            assert desk.amounts() == [("A", 1), ("B", 2)]
            desk.ok("materialize", "--feed", "shop")
            assert desk.amounts() == [("A", 1), ("B", 2), ("C", 3), ("D", 4)]
            desk.ok("audit", "verify", "--tables")
        finally:
            server.crash()
