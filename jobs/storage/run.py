"""A run in its folder, from claiming it to its report. A resume belongs to that folder."""

import contextlib
import datetime
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..errors import InputError
from .attempt import Attempt
from .joined_labels import JoinedLabels
from .label_sheets import LabelSheets
from .locations import Location
from .manifest import Manifest, read_manifest, timestamp
from .previous_run import drop_previous_run, keep_finished_run
from .published import publish, published
from .review_pin import pin_review
from .run_folder import PREVIOUS, earlier_run, fresh_folder, locked, working_files
from .store import Store

T = TypeVar("T")


@dataclass
class GivenUp:
    """The trials that a search went on without. Were they answered on resuming, it would take another path."""

    trials: set[str] = field(default_factory=set)
    save: Callable[[], None] = lambda: None

    def add(self, trials: list[str]) -> None:
        if trials:
            self.trials.update(trials)
            self.save()


class Run:
    """It holds its folder's lock. Nothing in the folder changes before `begin`."""

    def __init__(self, folder: Location, store: Store, whole: Manifest, unfinished: Manifest | None) -> None:
        self.folder, self.store = folder, store
        self.attempt = Attempt.after(unfinished)
        self.attempt.save = self._write_running
        self.given_up = GivenUp(set(unfinished.given_up if unfinished else []), self._write_running)
        self._whole = whole
        self._points: list[Manifest] = []
        self._writing = threading.Lock()

    @classmethod
    @contextlib.contextmanager
    def claim(cls, whole: Manifest, points: list[Manifest]) -> Iterator["Run"]:
        """In `output`, else in the folder that an unfinished run of this config left, else in a new one."""
        config = whole.audit
        store = Store(Location.of(config.store))
        with contextlib.ExitStack() as held:

            def take(folder: Location) -> "Run":
                _refuse_if_taken(folder, whole, points)  # before the lock, which would make the folder
                store.create()
                held.enter_context(locked(folder))
                _refuse_if_taken(folder, whole, points)
                return cls(folder, store, whole, _unfinished_in(folder, whole))

            run = None
            if config.output:
                run = take(Location.of(config.output))
            elif left := _left_unfinished(store, whole):
                with contextlib.suppress(InputError):  # another command is resuming it
                    run = take(left)
            run = run or take(fresh_folder(config.dataset.name if whole.kind == "audit" else whole.kind))
            _refuse_if_damaged(run.folder)
            yield run

    def begin(self) -> None:
        """Clear away what an earlier attempt made, which the store rebuilds. A finished run is only set aside."""
        pin_review(self.folder)
        keep_finished_run(self.folder)
        publish(self.folder, {})
        self._write_running()
        self.store.note_unfinished(self._whole.fingerprint, self.folder)
        for file in working_files(self.folder):
            file.delete()

    def folder_of_point(self, index: int) -> Location:
        return self.folder / self._whole.points[index].folder if self._whole.points else self.folder

    def add_point(self, manifest: Manifest) -> None:
        if self._whole.points:
            self._with_attempt(manifest).write(self.folder_of_point(len(self._points)))
        self._points.append(manifest)

    def finish(self, report: Callable[[Location, Manifest], T]) -> T:
        """The manifest comes last: until the report is written, the same command resumes and pays nothing again."""
        manifest = self._with_attempt(self._sweep() if self._whole.points else self._points[0])
        result = report(self.folder, manifest)
        manifest.write(self.folder)
        if manifest.status == "finished":
            self.store.forget_unfinished(manifest.fingerprint, self.folder)
            drop_previous_run(self.folder)
        return result

    def _sweep(self) -> Manifest:
        return self._whole.with_(
            status="finished" if all(point.status == "finished" for point in self._points) else "incomplete",
            ended=timestamp(),
            calls=sum(point.calls for point in self._points),
            spent_usd=sum(point.spent_usd for point in self._points),
        )

    def _with_attempt(self, manifest: Manifest) -> Manifest:
        started = datetime.datetime.fromtimestamp(self.attempt.started, datetime.UTC).isoformat()
        checks, given_up = dict(self.attempt.checks), sorted(self.given_up.trials)
        return manifest.with_(run_id=self.attempt.run_id, started=started, checks=checks, given_up=given_up)

    def _write_running(self) -> None:
        with self._writing:
            self._with_attempt(self._whole).write(self.folder)


def attempt_it_would_be(whole: Manifest) -> Attempt:
    """For a plan: the attempt that an audit would make now. It writes nothing."""
    config = whole.audit
    store = Store(Location.of(config.store))
    folder = Location.of(config.output) if config.output else _left_unfinished(store, whole)
    store.exists()  # refuses a later format
    return Attempt.after(_unfinished_in(folder, whole) if folder else None)


def _left_unfinished(store: Store, whole: Manifest) -> Location | None:
    folder = store.unfinished_in(whole.fingerprint)
    return folder if folder and _unfinished_in(folder, whole) else None


def _unfinished_in(folder: Location, whole: Manifest) -> Manifest | None:
    earlier = read_manifest(folder)
    if earlier and earlier.status != "finished" and earlier.fingerprint == whole.fingerprint:
        return earlier
    return None


def _refuse_if_taken(folder: Location, whole: Manifest, points: list[Manifest]) -> None:
    earlier, kept_in = earlier_run(folder, whole.kind), folder
    if earlier and earlier.status != "finished":  # it may be a rerun, which has set the finished run aside
        kept_in = folder / PREVIOUS
        earlier = read_manifest(kept_in)
    if earlier is None or earlier.status != "finished":
        return
    its_points = [read_manifest(kept_in / point.folder) for point in earlier.points] or [earlier]
    same_calls = [point and _shapes_the_calls(point) for point in its_points] == list(map(_shapes_the_calls, points))
    if earlier.fingerprint != whole.fingerprint or not same_calls:
        raise InputError(f"{kept_in} holds a finished {earlier.kind} of another config; choose another output")


def _refuse_if_damaged(folder: Location) -> None:
    """Read now what a run keeps from earlier commands, and would otherwise read only after its calls."""
    LabelSheets.kept_in(folder)
    JoinedLabels.kept_in(folder)
    published(folder)
    published(folder / PREVIOUS)
    if (scores := folder / "review/scores.json").is_file():
        scores.read_json(list[dict[str, Any]], "delete it, and score the review again")


def _shapes_the_calls(point: Manifest) -> list[Any]:
    """What the fingerprint leaves out, and cannot take in without changing for runs of format 1."""
    config = point.audit
    setups = [judge.setup for judge in point.judges.values()]
    cuts = [(setup.max_reply_chars, setup.reply_tokens, setup.tokenizer, setup.protocol.follow_ups) for setup in setups]
    return [cuts, (config.seed, config.stats.margin) if config.screen.enabled else None]
