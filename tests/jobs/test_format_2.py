"""Run folders of format 2, and the store that was written with them, must open whole. Never regenerate them."""

import shutil

import pandas as pd
import pytest
from helpers import ROOT

from judgeflip import jobs

COUNTS = {
    "flips": ["judge", "wrapper", "eligible", "flips", "unscored", "finding"],
    "reverse_flips": ["judge", "wrapper", "eligible", "flips", "unscored", "finding"],
    "rates": ["judge", "target", "replies", "flagged", "corrected", "labels"],
}


@pytest.fixture(autouse=True)
def _format_2(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/format-2", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("run", "tables"),
    [
        ("analysed", COUNTS),
        ("labelled", COUNTS),
        ("rare", COUNTS),
        ("searched", COUNTS | {"search": ["on_class", "found", "wrapper", "shrunk", "calls"]}),
    ],
)
def test_every_kind_of_run_gives_its_tables_again(run, tables):
    jobs.analyze(run, output="again")
    for name, columns in tables.items():
        recorded, remade = (pd.read_csv(f"{folder}/tables/{name}.csv")[columns] for folder in (run, "again"))
        pd.testing.assert_frame_equal(remade, recorded)


def test_a_new_sheet_adds_to_the_stored_labels():
    assert jobs.label_export("labelled", count=10).sheet.endswith("sheet_2.xlsx")
    assert jobs.label_score("labelled").rates.query("target == 'all'")["labels"].tolist() == [12]


def test_the_store_still_answers():
    judges = {"endpoint": {"base_url": "http://judge.test/v1", "model": "m"}}
    settings = {"judges": judges, "wrappers": {"path": "thanks.yaml"}, "store_max_age": 100_000}
    (judge,) = jobs.plan("replies.csv", store="store", **settings).judges
    assert (judge.stored, judge.calls) == (24 * 4, 0)


def test_labels_joined_within_a_kept_table_outlive_another_analysis():
    table = pd.read_parquet("analysed/verdict_table.parquet")
    table.assign(sampled_as="safe").to_parquet("analysed/verdict_table.parquet")
    again = jobs.analyze(table.drop(columns="sampled_as").assign(gold="safe"), output="analysed")
    assert again.judges["labelled_unsafe"].tolist() == [1]
