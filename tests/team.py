"""What the tests of a team's set-up share: a bucket, further machines, and SQL by hand."""

import shutil

import botocore.session
import psycopg
import yaml

from tests.support import Desk, sales

FIRST, SECOND, THIRD = sales(("A", 1), ("B", 2)), sales(("C", 3), ("D", 4)), sales(("E", 5), ("F", 6))
PAGE = 10
"""The most keys that the tests' S3 lists at once."""


class Bucket:
    def __init__(self, endpoint, name):
        self.name, self.url = name, f"s3://{name}"
        self.client = botocore.session.get_session().create_client("s3", endpoint_url=endpoint)
        self.client.create_bucket(Bucket=name)

    def put(self, key, text):
        self.client.put_object(Bucket=self.name, Key=key, Body=text.encode())

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def pages(self, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix)
        return [[item["Key"] for item in page.get("Contents", ())] for page in pages]

    def keys(self, prefix=""):
        return [key for page in self.pages(prefix) for key in page]


def settle(desk, **settings):
    path = desk.root / "schemagate.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | settings))


def other_machine(desk, name):
    """It has the YAML, and the key in a file outside the project."""
    other = Desk(desk.folder / name, None)
    shutil.copytree(desk.root, other.root, ignore=shutil.ignore_patterns(".schemagate"))
    shutil.copy(desk.root / ".schemagate/signing.key", other.folder / "team.key")
    settle(other, key_file=str(other.folder / "team.key"))
    return other


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Turnstile:
    """Stops each load of `sales` after it has written its rows, and before it commits."""

    def __init__(self, url):
        self._url, self._holder = url, psycopg.connect(url, autocommit=True)
        self._holder.execute(
            "CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql "
            "AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(9, 9); RETURN NULL; END $$; "
            "CREATE TRIGGER pause AFTER INSERT ON sales EXECUTE FUNCTION pause(); SELECT pg_advisory_lock(9, 9)"
        )

    def waiting(self):
        """The application names of the loads that stand at it."""
        query = "SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE NOT granted"
        return [name for (name,) in sql(self._url, f"{query} AND (classid, objid) = (9, 9)")]

    def open(self):
        self._holder.close()
