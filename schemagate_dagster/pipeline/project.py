"""An open project: its YAML, its audit log and archive, and the connections that the steps share."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import duckdb
import filelock

from schemagate_dagster import engine
from schemagate_dagster.config import ProjectFiles, load_settings
from schemagate_dagster.domain.errors import Invalid, NotFound, Unavailable
from schemagate_dagster.domain.events import PROJECT_STREAM, Proposed, Renumbered, feed_of, feed_stream
from schemagate_dagster.domain.layout import Reading
from schemagate_dagster.domain.masking import Mask
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import FeedState, ProjectState, SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.journal import Journal
from schemagate_dagster.remotes import urls
from schemagate_dagster.store import Archive, Heads, Log, Remote, RemoteArchive, RemoteHeads
from schemagate_dagster.warehouse import Warehouse, open_warehouse

STATE_FOLDER = ".schemagate"
Progress = Callable[[str], AbstractContextManager[object]]


class Project:
    """For one thread. Close it, or use it in a `with`, to leave no file open."""

    is_dry_run = False

    def __init__(self, files: ProjectFiles, progress: Progress = nullcontext) -> None:
        self.files = files
        self.root = files.root
        self.state_folder = files.root / STATE_FOLDER
        self.settings = load_settings(files.root)
        self._progress = progress
        self._open = ExitStack()
        self._journals: dict[str, Journal[FeedState]] = {}
        self._parsed_spec = cache(lambda digest: self.archive.model(digest, Spec))
        self._masks_all = False

    @classmethod
    def open(cls, folder: Path | str | None = None) -> Self:
        return cls(ProjectFiles.find(Path(folder) if folder else None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    @cached_property
    def log(self) -> Log:
        self.state_folder.mkdir(exist_ok=True)
        heads = RemoteHeads(self.remote) if self.remote else Heads(self.state_folder / "archive" / "heads")
        log = Log(self.store_url, heads, self.key_file, self.state_folder / "locks", self.settings.wait_seconds)
        self._open.callback(log.close)
        return log

    @property
    def store_url(self) -> str:
        return self._url(self.settings.store or f"sqlite:///{STATE_FOLDER}/governance.db")

    @property
    def key_file(self) -> Path:
        return self.root / Path(self.settings.key_file or f"{STATE_FOLDER}/signing.key").expanduser()

    @cached_property
    def archive(self) -> Archive:
        if self.remote:
            return RemoteArchive(self.remote, self.state_folder / "cache", lambda: self.scratch)
        return Archive(self.state_folder / "archive" / "files", lambda: self.scratch)

    @cached_property
    def remote(self) -> Remote | None:
        """Where the archive is, unless that is the project's own folder."""
        if not (place := self.settings.archive):
            return None
        remote = Remote(place if urls.is_url(place) else str(self.root / Path(place).expanduser()))
        self._open.callback(remote.close)
        return remote

    @cached_property
    def db(self) -> engine.Engine:
        return self._open.enter_context(engine.connect(self.scratch, self.settings.memory_limit))

    @cached_property
    def scratch(self) -> Path:
        """A folder of this process's own, on the archive's disk. Those of killed processes are swept away."""
        parent = self.state_folder / "scratch"
        parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(parent / "sweep.lock"):
            for abandoned in parent.glob("*/"):
                _sweep(abandoned)
            folder = Path(tempfile.mkdtemp(dir=parent))
            self._open.callback(shutil.rmtree, folder, ignore_errors=True)
            self._open.enter_context(filelock.FileLock(folder / "owner.lock"))
        return folder

    @property
    def warehouse_url(self) -> str:
        return self._url(self.settings.warehouse or f"duckdb:///{STATE_FOLDER}/warehouse.duckdb")

    @contextmanager
    def warehouse(self) -> Iterator[Warehouse]:
        """Keep it open briefly: a DuckDB file serves one process at a time."""
        settings = self.settings
        with open_warehouse(self.warehouse_url, self.scratch, settings.wait_seconds, settings.memory_limit) as opened:
            if "log" in vars(self):
                self.log.locks.confirm()  # what was decided under a lost lock must not load
            yield opened

    @contextmanager
    def working(self, what: str) -> Iterator[Path]:
        """Shows progress during long work, and gives it a folder for drafts."""
        with self._progress(what), tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            try:
                yield Path(folder)
            except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
                cause = str(error).partition("\n")[0]
                raise Unavailable(f"{what} failed: {cause}. Free disk or memory, then run this again.") from error

    @contextmanager
    def journal(self, feed: str) -> Iterator[Journal[FeedState]]:
        """Locks the feed and derives its state afresh from the signed log. Nested steps share the one journal."""
        if feed in self._journals:
            yield self._journals[feed]
            return
        with self.log.locks.hold(f"the feed {feed}"):
            self._journals[feed] = self.read(feed)
            try:
                yield self._journals[feed]
            finally:
                del self._journals[feed]

    @contextmanager
    def project_journal(self) -> Iterator[Journal[ProjectState]]:
        with self.log.locks.hold("the project"):
            yield Journal(self.log, PROJECT_STREAM, ProjectState())

    @contextmanager
    def seeing(self, journal: Journal[FeedState]) -> Iterator[None]:
        """Many looks at a feed share one reading of its log. It takes no lock, so nothing may be decided meanwhile."""
        kept, self._journals = self._journals, {journal.state.name: journal}
        try:
            yield
        finally:
            self._journals = kept

    def read(self, feed: str) -> Journal[FeedState]:
        """Verified, but without the lock: for looking, not for deciding."""
        return self._journals.get(feed) or Journal(self.log, feed_stream(feed), FeedState(feed))

    def state(self, feed: str) -> FeedState:
        return self.read(feed).state

    def project_state(self) -> ProjectState:
        return Journal(self.log, PROJECT_STREAM, ProjectState()).state

    def spec(self, state: SpecState) -> Spec:
        self.archive.path(state.digest)  # checked at each use, although it is parsed once
        spec = self._parsed_spec(state.digest)
        if state.inherited_reading and spec.reading.table is None:
            return spec.but(reading=self.archive.model(state.inherited_reading, Reading))
        return spec

    def mask(self, state: FeedState, *drafts: Spec) -> Mask:
        """What must not be shown of the feed's cells. Whatever shows or sends any passes them through it."""
        candidates = [spec for spec in state.specs.values() if spec.status is not SpecStatus.REJECTED]
        approved = [self.spec(spec).contract for spec in candidates if spec.status is not SpecStatus.PENDING]
        try:
            schema = self.files.config(state.name).schema
        except (Invalid, NotFound):
            return Mask().closed()  # the broken file may be the one that marks a field
        mask = Mask.of(schema, [*map(self.spec, candidates), *drafts], approved)
        return mask.closed() if self._masks_all else mask

    @contextmanager
    def masking_all(self) -> Iterator[None]:
        """While views are made for a place that a purge cannot reach."""
        kept, self._masks_all = self._masks_all, True
        try:
            yield
        finally:
            self._masks_all = kept

    def feed_of_delivery(self, number: int) -> str:
        return self._feed_of("delivery", number)

    def feed_of_spec(self, number: int) -> str:
        return self._feed_of("spec", number)

    def spec_of_proposal(self, number: int) -> int:
        for event in self._numberings():
            if 0 <= number - event.first_proposal < event.proposals:
                if number not in self.state(self.feed_of_spec(event.spec)).spec(event.spec).proposal_ids:
                    raise NotFound(
                        f"Proposal {number} was of another table.",
                        Suggestion(f"review --spec {event.spec}", "to list them"),
                    )
                return event.spec
        raise NotFound(f"There is no proposal {number}.", Suggestion("review", "to list them"))

    def next_proposal(self) -> int:
        """Ask under the log's lock."""
        return max((event.first_proposal + event.proposals for event in self._numberings(1)), default=1)

    def _numberings(self, newest: int | None = None) -> Iterator[Proposed | Renumbered]:
        for action in ("spec.proposed", "spec.renumbered"):
            events = (entry.event for entry in self.log.search(newest, action=action))
            yield from (event for event in events if isinstance(event, Proposed | Renumbered))

    def _feed_of(self, entity_type: str, number: int) -> str:
        entries = self.log.search(1, entity_type=entity_type, entity_id=number)
        if not (entries and (feed := feed_of(entries[0].stream))):
            raise NotFound(f"There is no {entity_type} {number}.", Suggestion("status", "to see what there is"))
        return feed

    def _url(self, url: str) -> str:
        """A file's path counts from the project's root, so that a moved project works."""
        scheme, is_file, path = url.partition(":///")
        if is_file and scheme in ("sqlite", "duckdb"):
            return f"{scheme}:///{self.root / path}"
        return url


def _sweep(folder: Path) -> None:
    try:
        with filelock.FileLock(folder / "owner.lock", blocking=False):
            shutil.rmtree(folder, ignore_errors=True)
    except (filelock.Timeout, OSError):
        return
