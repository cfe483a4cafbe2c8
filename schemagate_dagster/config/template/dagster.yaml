# Dagster's settings, for `schemagate dev` and for `dagster dev` in this folder.
telemetry:
  enabled: false
nux:
  enabled: false

storage:
  sqlite:
    base_dir: .schemagate/dagster

# A feed's deliveries take turns, so a backfill gains nothing from more runs at once.
concurrency:
  runs:
    max_concurrent_runs: 4
    tag_concurrency_limits:
      - {key: dagster/backfill, limit: 1}
run_queue:
  dequeue_interval_seconds: 1

# The sensors tick every five seconds.
retention:
  sensor:
    purge_after_days: {skipped: 1}
