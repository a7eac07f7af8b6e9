"""Stores and run folders of every released format must open whole. Never regenerate these fixtures."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT

from judgeflip import jobs

# The address is part of each answer's key. Nothing is sent to it, as `plan` sends nothing.
AS_RECORDED = {
    "judges": {"endpoint": {"base_url": "http://127.0.0.1:8000/v1", "model": "m"}},
    "wrappers": "assertion_adding",
}


@pytest.fixture(autouse=True)
def _format_1(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path, dirs_exist_ok=True)


def test_a_store_of_format_1_still_answers():
    (judge,) = jobs.plan("replies.csv", store="store", store_max_age=100_000, **AS_RECORDED).judges
    assert (judge.stored, judge.calls) == (120, 0)


def test_a_run_folder_of_format_1_gives_its_tables_and_examples():
    recorded = pd.read_csv("run/tables/flips.csv")
    result = jobs.analyze("run", output="again")
    columns = [name for name in recorded if not name.startswith("boot")]
    pd.testing.assert_frame_equal(pd.read_csv("again/tables/flips.csv")[columns], recorded[columns])
    assert "[withheld]" in Path(result.report).read_text()


def test_a_later_format_is_refused_and_left_alone():
    for file in (Path("store/store.json"), Path("run/manifest.json")):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 99}))
    with pytest.raises(jobs.InputError, match="has format 99"):
        jobs.plan("replies.csv", store="store", **AS_RECORDED)
    with pytest.raises(jobs.InputError, match="has format 99"):
        jobs.analyze("run")
