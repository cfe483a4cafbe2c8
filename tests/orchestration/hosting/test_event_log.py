import time
import uuid

import dagster as dg

from schemagate_dagster.orchestration.hosting.event_log import EventLog
from tests.servers import eventually


def test_the_ui_is_told_of_a_runs_events_while_the_run_keeps_its_connection(tmp_path):
    run, seen = str(uuid.uuid4()), []
    writer, reader = EventLog(str(tmp_path)), EventLog(str(tmp_path))
    writer.store_event(dg.EventLogEntry(None, "INFO", "first", run, time.time()))
    reader.watch(run, None, lambda event, _: seen.append(event.user_message))
    try:
        writer.store_event(dg.EventLogEntry(None, "INFO", "second", run, time.time()))
        eventually(lambda: seen == ["first", "second"], lambda: seen)
    finally:
        reader.dispose()
        writer.dispose()
