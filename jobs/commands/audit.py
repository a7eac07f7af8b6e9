"""`audit`: score every reply under every wrapper and frame, and write the report."""

from functools import partial

from judgeflip.conf.schema.audit import AuditConfig

from ..config.keys import refuse_missing_keys
from ..config.study import Study
from ..errors import InputError
from ..execute.base import Executor, executor_for
from ..execute.garbage import collecting_rarely
from ..execute.signals import signals_as_interrupts
from ..report.build import reduce_to
from ..report.opening import opening_notes
from ..results import Result
from ..score.listener import Listener
from ..score.point import Point, load_points
from ..score.records import as_placed, completed, draft_manifests
from ..score.rounds import score_rounds
from ..score.workspace import Workspace
from ..storage.locations import Location
from ..storage.manifest import Manifest, timestamp
from ..storage.run import Run
from ..storage.run_folder import stage_replies
from ..storage.verdicts import Runs
from .plan import refuse_if_over_budget, schedule_for


def audit(studies: list[Study], listener: Listener) -> Result:
    """One study, or the points of a sweep."""
    if any(study.config.search for study in studies):
        raise InputError("the search settings go with `search` and `plan`, not with `audit`")
    return run_studies(studies, listener)


def run_studies(studies: list[Study], listener: Listener) -> Result:
    """An audit or a search. docs/architecture.md follows a reply through these steps."""
    refuse_missing_keys(studies)
    points = load_points(studies)
    for note in opening_notes(points):
        listener.note(note)
    whole, drafts = draft_manifests(points)
    refuse_if_over_budget(points, whole)

    with signals_as_interrupts(), collecting_rarely(), Run.claim(whole, drafts) as run:
        with executor_for(studies, run.store, run.folder) as executor:
            if run.attempt.resumes:
                listener.note(f"resuming the run begun at {timestamp(run.attempt.started)}")
            run.begin()
            for index, (point, draft) in enumerate(zip(points, drafts, strict=True)):
                listener.point_begins(index, len(points), point.study.swept)
                manifest = _score_point(point, draft, run, run.folder_of_point(index), executor, listener)
                run.add_point(manifest)
                listener.point_ends(point.study.swept, manifest.shortfalls)
        return run.finish(partial(_report, studies[0].config))


def _score_point(
    point: Point, draft: Manifest, run: Run, folder: Location, executor: Executor, listener: Listener
) -> Manifest:
    """Write the replies out in partitions, and take each judge through its rounds. Verdicts go to shards."""
    partitions = stage_replies(folder, point.partitions())
    workspace = Workspace(point, run.attempt, run.store, folder, partitions, run.given_up)
    spent_before = executor.spending()
    audited = score_rounds(schedule_for(point), workspace, executor, listener)
    draft = as_placed(draft, [executor.placed(judge) for judge in point.study.judges])
    return completed(draft, audited, executor.spending() - spent_before)


def _report(config: AuditConfig, folder: Location, manifest: Manifest) -> Result:
    """Reduce the shards to tables, the gate and the report."""
    return reduce_to(folder, Runs().add(folder, manifest), config, manifest)
