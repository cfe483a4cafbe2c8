"""Running a project as a Dagster deployment of its own: in this process, under `dev`, or with workers."""
