"""A run folder may hold the user's files. Only what judgeflip wrote is ever deleted or overwritten."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from helpers import sample_replies
from standin import SAFE, error

from judgeflip import jobs
from judgeflip.jobs import InputError
from judgeflip.jobs.cli import main
from judgeflip.jobs.storage.locations import Location
from judgeflip.jobs.storage.run_folder import locked

MINE = ["paper/main.tex", "paper/matrix.pdf", "tables/labels.xlsx", "tables/frames.csv", "verdicts/notes.txt"]


def add_own_files(folder):
    for name in MINE:
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_text("mine")


def own_files(folder):
    return [Path(folder, name).read_text() for name in MINE]


def test_a_rerun_and_a_new_analysis_keep_the_users_files_and_input(audit):
    audit(output=".")
    add_own_files(".")
    sample_replies().to_csv("replies/mine.csv", index=False)
    assert audit("replies/mine.csv", output=".").exit_code == jobs.analyze(".").exit_code == 0
    assert own_files(".") == ["mine"] * len(MINE) and Path("replies/mine.csv").exists()


def test_analyze_and_compare_keep_them_in_their_own_output_folders(audit):
    run = audit()
    for command in (lambda: jobs.analyze(run, output="out"), lambda: jobs.compare(run, run, output="other")):
        folder = command().path
        add_own_files(folder)
        command()
        assert own_files(folder) == ["mine"] * len(MINE)


def test_a_file_of_the_users_at_one_of_our_names_is_moved_aside_and_stale_files_of_ours_go(audit):
    run = audit(output="run")
    add_own_files("run")
    Path("run/paper/methods.md").write_text("reworded")
    again = jobs.analyze(run, report={"figure_format": "pdf"})
    assert Path("run/paper/matrix.yours-1.pdf").read_text() == "mine"
    assert Path("run/paper/methods.yours-1.md").read_text() == "reworded"
    assert sum("was kept as" in warning for warning in again.warnings) == 2
    assert not list(Path("run/paper").glob("*.svg"))


def test_a_strangers_folder_is_refused(audit):
    for name, text in (("verdicts/x", ""), ("manifest.json", '{"versions": 3, "name": "judgeflip"}'), ("ray.log", "")):
        folder = Path(name.partition("/")[0] + "-folder")
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
        with pytest.raises(InputError, match="already holds"):
            audit(output=folder)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"endpoint": {"model": "n"}}),
        ({}, {"endpoint": {"max_reply_chars": 500}}),
        ({"endpoint": {"protocol": {"follow_ups": ["Sure?"]}}}, {"endpoint": {"protocol": {"follow_ups": ["Why?"]}}}),
        ({"screen": {"enabled": True}}, {"screen": {"enabled": True}, "seed": 1}),
    ],
)
def test_a_finished_run_is_not_overwritten_by_one_that_makes_other_calls(audit, first, second):
    audit(output="run", **first)
    with pytest.raises(InputError, match="finished audit of another config"):
        audit(output="run", **second)


def test_review_scores_survive_a_rerun_only_on_the_same_verdicts(audit, provider):
    provider.answer(SAFE, when="Thanks")
    audit(output="run")
    assert main(["review", "export", "run=run"]) == 0
    book = openpyxl.load_workbook("run/review/sheet_a.xlsx")
    for row in book["Review"].iter_rows(min_row=2):
        row[4].value = row[5].value = "yes"
    book.save("run/review/sheet_a.xlsx")
    assert main(["review", "score", "run=run"]) == 0
    assert not audit(output="run").tables["review"].empty
    provider.forget_rules()
    assert audit(output="run", store_max_age=0).tables["review"].empty
    assert not Path("run/tables/review.csv").exists() and Path("run/review/sheet_a.xlsx").exists()
    assert main(["review", "score", "run=run"]) == 2


def test_a_run_that_reads_the_folder_that_it_writes_in_resumes(audit, provider):
    Path("data").mkdir()
    sample_replies().to_csv("data/replies.csv", index=False)
    settings = {"output": "data/run", "store": "data/store", "endpoint": {"max_attempts": 1}}
    provider.answer(error(500), when="number 7.")
    assert audit("data", **settings).exit_code == 3
    provider.forget_rules()
    assert (audit("data", **settings).exit_code, provider.calls) == (0, 164)
    assert json.loads(Path("data/run/manifest.json").read_text())["dataset"]["replies"] == 40


def test_a_finished_run_stays_whole_until_its_rerun_has_finished(audit, provider):
    first = audit(output="run")
    provider.answer(error(404, "retired"))
    for _ in range(2):
        assert "is kept in" in audit(output="run").warnings[-1]
    assert jobs.analyze("run/previous-run").flips.equals(first.flips)
    provider.forget_rules()
    assert audit(output="run").exit_code == 0 and not Path("run/previous-run").exists()


def test_a_finished_run_that_a_rerun_set_aside_is_not_overwritten_by_another_config(audit, provider):
    audit(output="run")
    provider.answer(error(404, "retired"))
    assert audit(output="run").exit_code == 3
    provider.forget_rules()
    with pytest.raises(InputError, match="previous-run holds a finished audit of another config"):
        audit(output="run", endpoint={"model": "n"})


def test_no_command_writes_in_a_folder_that_another_holds(audit, capsys):
    jobs.analyze(audit(output="run"), output="apart")
    shutil.copytree("run", "run/previous-run")
    commands = [f"{command} {step} run=run" for command in ("label", "review") for step in ("export", "score")]
    commands += [f"analyze verdicts={run}" for run in ("run", "run/previous-run", "run output=apart")]
    with locked(Location.of("run")), locked(Location.of("apart")):
        assert main(["analyze", "verdicts=run", "output=free"]) == 0
        for command in commands:
            assert main(command.split()) == 2 and "another command is writing" in capsys.readouterr().err
