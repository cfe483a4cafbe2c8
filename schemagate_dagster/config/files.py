"""Where a project keeps its YAML, and how new files of it are written."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import yaml

from schemagate_dagster.config.editing import editing, extend, write_whole
from schemagate_dagster.config.environment import dotenv_of
from schemagate_dagster.config.parsing import parse
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.feed import Feed, FeedConfig
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.schema import NAME_PATTERN, Schema
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import did_you_mean
from schemagate_dagster.remotes import urls

SETTINGS_FILE = "schemagate.yaml"
_PLACES = ("store", "warehouse", "archive", "key_file", "broker")
_TEMPLATE = Path(__file__).with_name("template")


def load_schema(path: Path) -> Schema:
    return parse(path, Schema)


def load_settings(root: Path | None) -> Settings:
    settings = parse(root / SETTINGS_FILE, Settings) if root else Settings()
    variables = {**os.environ, **(dotenv_of(root) if root else {})}
    overrides = {key: variables.get(f"SCHEMAGATE_{key.upper()}") for key in (*_PLACES, "provider")}
    return settings.but(**{key: value for key, value in overrides.items() if value})


def _ignore_secrets(gitignore: Path) -> None:
    """A repository's own file would let the signing key, senders' files and passwords into git."""
    present = gitignore.read_bytes().splitlines()
    patterns = (line for line in (_TEMPLATE / "gitignore").read_bytes().splitlines() if line and line[:1] != b"#")
    if missing := [pattern for pattern in patterns if pattern not in present]:
        with gitignore.open("ab") as file:
            file.write(b"\n".join([b"", b"# schemagate", *missing, b""]))


class ProjectFiles:
    """Reads each file afresh, so that a long-lived process sees edits."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    @classmethod
    def find(cls, folder: Path | None) -> Self:
        """The project in `folder`, or else the one that holds the working directory."""
        candidates = [folder] if folder else [Path.cwd(), *Path.cwd().parents]
        for root in candidates:
            if (root / SETTINGS_FILE).is_file():
                return cls(root)
        raise NotFound(
            f"{folder or Path.cwd()} is not a schemagate project: it has no {SETTINGS_FILE}.",
            Suggestion("init", "to make one"),
            Suggestion("-C FOLDER status", "to use one elsewhere"),
        )

    @classmethod
    def create(cls, root: Path) -> Self:
        """Writes what a project lacks, and overwrites nothing."""
        for folder in ("schemas", "feeds"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        for template in _TEMPLATE.iterdir():
            target = root / (".gitignore" if template.name == "gitignore" else template.name)
            if not target.exists():
                shutil.copyfile(template, target)
        _ignore_secrets(root / ".gitignore")
        return cls(root)

    def copy_to(self, root: Path) -> "ProjectFiles":
        """The YAML alone, without the settings that name this project's databases."""
        for path in [*self.root.glob("*.yaml"), *self.schema_paths().values(), *map(self.feed_path, self.feed_names())]:
            target = root / path.relative_to(self.root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        if named := parse(self.root / SETTINGS_FILE, Settings).model_fields_set & set(_PLACES):
            with editing(root / SETTINGS_FILE) as settings:
                for key in named:
                    del settings[key]
        return self.create(root)

    def set_settings(self, changes: Mapping[str, str]) -> None:
        path = self.root / SETTINGS_FILE
        text = path.read_text("utf-8-sig")
        if yaml.compose(text) is None:  # comments at most, so there is no mapping to edit
            write_whole(path, "\n".join([*text.splitlines(), yaml.safe_dump(dict(changes))]))
        else:
            with editing(path) as settings:
                settings.update(changes)

    def schema_paths(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted((self.root / "schemas").glob("*.y*ml"))}

    def schema(self, name: str) -> Schema:
        paths = self.schema_paths()
        if name not in paths:
            raise NotFound(f"No schema '{name}' in {self.root / 'schemas'}.{did_you_mean(Path(name).stem, paths)}")
        schema = load_schema(paths[name])
        if schema.name != name:
            raise Invalid(f"{paths[name]} holds the schema '{schema.name}'. Give the file and the schema one name.")
        return schema

    def add_schema(self, source: Path) -> Schema:
        schema = load_schema(source)
        target = self.schema_paths().get(schema.name, self.root / "schemas" / f"{schema.name}.yaml")
        if not target.exists():
            shutil.copyfile(source, target)
        elif load_schema(target) != schema:
            raise Invalid(f"{target} exists and differs from {source}. Edit it in place, or rename the new schema.")
        return schema

    def feed_path(self, name: str) -> Path:
        if not re.fullmatch(NAME_PATTERN, name):
            raise Invalid(f"'{name}' cannot name a feed. Use up to 100 letters, digits, '_' and '-'.")
        return self.root / "feeds" / name / "feed.yaml"

    def feed_names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("feeds/*/feed.yaml"))

    def require_feed(self, name: str) -> None:
        if not self.feed_path(name).is_file():
            hint = did_you_mean(name, self.feed_names())
            raise NotFound(f"No feed '{name}'.{hint}", Suggestion(f"feed add {name} --schema SCHEMA", "to add it"))

    def feed(self, name: str) -> Feed:
        self.require_feed(name)
        return parse(self.feed_path(name), Feed)

    def config(self, name: str) -> FeedConfig:
        feed = self.feed(name)
        return FeedConfig(feed, self.schema(feed.schema_name))

    def add_feed(self, name: str, feed: Feed) -> None:
        path = self.feed_path(name)
        if path.exists():
            raise Invalid(f"The feed '{name}' exists. To change it, edit {path}.")
        self.schema(feed.schema_name)
        path.parent.mkdir(parents=True, exist_ok=True)
        settings = feed.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        write_whole(path, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
        if not urls.is_url(landing := self.landing(name, feed)):
            Path(landing).mkdir(parents=True, exist_ok=True)

    def set_reading(self, name: str, reading: ReadOptions) -> None:
        with editing(self.feed_path(name)) as feed:
            feed["reading"] = reading.model_dump(mode="json", exclude_defaults=True)

    def add_aliases(self, schema: str, aliases: Mapping[str, Sequence[str]]) -> None:
        """`aliases` holds new headers by field."""
        with editing(self.schema_paths()[schema]) as document:
            for field in document["fields"]:
                if headers := aliases.get(str(field["name"])):
                    extend(field, "aliases", headers)

    def landing(self, name: str, feed: Feed) -> str:
        """A URL, or an absolute path. A relative one counts from the project's root."""
        if feed.landing is None:
            return str(self.feed_path(name).with_name("landing"))
        landing = os.path.expandvars(feed.landing)
        return landing if urls.is_url(landing) else str(self.root / Path(landing).expanduser())
