"""A project's feeds and tables as its YAML has them, with their names in Dagster."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from typing import Any
from urllib.parse import quote

import dagster as dg

from schemagate_dagster.config import ProjectFiles, load_settings
from schemagate_dagster.domain import references
from schemagate_dagster.domain.errors import NotFound, SchemagateError
from schemagate_dagster.domain.feed import FeedConfig
from schemagate_dagster.domain.schema import NAME_PATTERN, Schema
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.pipeline.project import Project

SITE_VARIABLE = "SCHEMAGATE_DEV_SITE"
"""Where `dev` has started the review site."""
_SCHEMA_LINE = re.compile(r"""^schema:\s*["']?([\w-]+)""", re.MULTILINE)
_SLUG_LENGTH = 40
"""Keeps a partition's key within the 63 characters of a tag's name."""
_HASH_LENGTH, _DIGEST_LENGTH, _SUFFIX_LENGTH = 8, 12, 6
"""In hex digits. Partitions, cursors and asset keys in Dagster's history hold them, so they must not change."""


class Asset(StrEnum):
    """A feed's assets, in order."""

    RAW = "raw"
    PROFILE = "profile"
    DRIFT_REPORT = "drift_report"
    PROPOSED_SPEC = "proposed_spec"
    APPROVAL_CHECK = "approval_check"
    PUBLISHED = "published"


@dataclass(frozen=True)
class TableNode:
    key: dg.AssetKey
    schema: Schema

    @property
    def name(self) -> str:
        return self.schema.table

    @property
    def op(self) -> str:
        return identifier("__".join(self.key.path)) + "_table"

    @cached_property
    def version(self) -> str:
        return digest(self.schema)


@dataclass(frozen=True)
class FeedNode:
    name: str
    path: tuple[str, ...]
    """What its assets' keys start with."""
    config: FeedConfig | None
    table: TableNode | None
    fault: str | None
    """Why `config` is missing. Such a feed still has its `table`, if that can be found."""
    site_url: str | None
    masters: tuple[TableNode, ...] = ()
    """The tables that its fields reference."""
    master_feeds: tuple[str, ...] = ()

    def key(self, asset: Asset) -> dg.AssetKey:
        return dg.AssetKey([*self.path, asset.value])

    @property
    def identifier(self) -> str:
        return identifier("__".join(self.path))

    @property
    def partitions(self) -> str:
        return f"{self.identifier}_deliveries"

    @property
    def page(self) -> str:
        return f"feeds/{quote(self.name, errors='replace')}"

    @property
    def owner(self) -> str | None:
        return self.config.owner if self.config else None


@dataclass(frozen=True)
class Catalog:
    files: ProjectFiles
    prefix: tuple[str, ...]
    feeds: tuple[FeedNode, ...]

    def name(self, word: str) -> str:
        """For a sensor or a group, so that two projects can share a code location."""
        return identifier("_".join([*(self.prefix or ["schemagate"]), word]))

    def feeds_of(self, run: dg.DagsterRun) -> list[str]:
        """Those that a run is about: by their own assets, or as named to their table's."""
        paths = {tuple(key.path[:-1]) for key in run.asset_selection or () if key.path[-1] in set(Asset)}
        ops: Any = run.run_config.get("ops", {})
        named: set[str] = set()
        for table in self.tables:
            config = ops.get(table.op, {}).get("config", {})
            named.update(config.get("feeds", ()))
        return [feed.name for feed in self.feeds if feed.path in paths or feed.name in named]

    @property
    def tables(self) -> list[TableNode]:
        return list({feed.table.key: feed.table for feed in self.feeds if feed.table}.values())

    @property
    def selection(self) -> dg.AssetSelection:
        keys = [feed.key(asset) for feed in self.feeds for asset in Asset]
        return dg.AssetSelection.assets(*keys, *(table.key for table in self.tables))


def read_catalog(files: ProjectFiles, prefix: tuple[str, ...] = ()) -> Catalog:
    """A feed whose YAML is broken keeps its assets, and so its history, and says what is wrong."""
    names = files.feed_names()
    configs, faults = _read_configs(files, names)
    schemas = {name: config.schema for name, config in configs.items()}
    schemas |= {name: schema for name in faults if (schema := _schema_of_broken(files, name))}
    tables = _tables(list(schemas.values()), prefix)
    used = {schema.name: schema for schema in reversed(schemas.values())}
    masters = {name: _master_tables(schema, used) for name, schema in used.items()}
    feeds_of = defaultdict(list)
    for name, schema in schemas.items():
        feeds_of[schema.table.lower()].append(name)
    # A folder whose name is refused must not change the keys of a proper feed.
    parts = _key_parts(names) | _key_parts([name for name in names if re.fullmatch(NAME_PATTERN, name)])
    site_url, feeds = _site_url(files), []
    for name in names:
        own = schemas.get(name)
        referenced = masters[own.name] if own else []
        node = FeedNode(
            name=name,
            path=(*prefix, parts[name]),
            config=configs.get(name),
            table=tables[own.table.lower()] if own else None,
            fault=faults.get(name),
            site_url=site_url,
            masters=tuple(tables[table] for table in referenced),
            master_feeds=tuple(sender for table in referenced for sender in feeds_of[table]),
        )
        feeds.append(node)
    return Catalog(files, prefix, tuple(feeds))


def _read_configs(files: ProjectFiles, names: list[str]) -> tuple[dict[str, FeedConfig], dict[str, str]]:
    """By feed: the configurations that can be read, and the errors of the others."""
    read_schema = cache(files.schema)
    configs, faults = {}, {}
    for name in names:
        try:
            feed = files.feed(name)
            configs[name] = FeedConfig(feed, read_schema(feed.schema_name))
        except (SchemagateError, OSError) as error:
            faults[name] = str(error)
    return configs, faults


def _schema_of_broken(files: ProjectFiles, feed: str) -> Schema | None:
    """For the lineage alone: the schema that its YAML still names, or else that of its active spec."""
    with suppress(SchemagateError, OSError):
        text = (files.root / "feeds" / feed / "feed.yaml").read_text(errors="replace")
        if line := _SCHEMA_LINE.search(text):
            return files.schema(line[1])
    with suppress(SchemagateError, OSError), Project(files) as project:
        if active := project.state(feed).active:
            return project.spec(active).contract
    return None


def _tables(schemas: list[Schema], prefix: tuple[str, ...]) -> dict[str, TableNode]:
    """By name in lower case. Of several schemas for one table, the first describes it."""
    first = {schema.table.lower(): schema for schema in reversed(schemas)}
    parts = _key_parts([schema.table for schema in first.values()])
    return {name: TableNode(dg.AssetKey([*prefix, parts[schema.table]]), schema) for name, schema in first.items()}


def _master_tables(schema: Schema, used: dict[str, Schema]) -> list[str]:
    """None in a cycle, which `validate` reports, and for which Dagster would refuse the whole project."""
    if references.cycle(schema, used):
        return []
    return sorted({used[name].table.lower() for name in schema.masters if name in used})


def _site_url(files: ProjectFiles) -> str | None:
    with suppress(SchemagateError, OSError):
        if url := load_settings(files.root).site.url:
            return url.rstrip("/")
    return os.environ.get(SITE_VARIABLE)


def partition_key(delivery: Delivery) -> str:
    """Short ASCII: the number, the file's name and the start of its hash."""
    stem = delivery.file.rpartition(".")[0] or delivery.file
    slug = "_".join(re.findall("[A-Za-z0-9]+", stem))[:_SLUG_LENGTH] or "file"
    return f"{delivery.number:04d}-{slug}-{delivery.content_hash[:_HASH_LENGTH]}"


def delivery_of(state: FeedState, key: str) -> Delivery:
    for delivery in state.deliveries.values():
        if partition_key(delivery) == key:
            return delivery
    raise NotFound(f"The partition '{key}' is no delivery of {state.name}. Delete it: the sensors add the real ones.")


def identifier(name: str) -> str:
    return re.sub("[^A-Za-z0-9_]", "_", name)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:_DIGEST_LENGTH]


def _key_parts(names: Collection[str]) -> dict[str, str]:
    """Dagster makes identifiers of keys, in which `a-b` and `a_b` would collide."""
    uses = Counter(map(identifier, names))
    parts = {}
    for name in names:
        parts[name] = re.sub("[^A-Za-z0-9_-]", "_", name)
        if name != identifier(name) and uses[identifier(name)] > 1:
            parts[name] += f"_{digest(name)[:_SUFFIX_LENGTH]}"
    return parts
