"""Odd cells in a verdict table are read as those of replies are, or refused with their row."""

import numpy as np
import pandas as pd
import pytest
from loading import rows, stage, write

from judgeflip import jobs
from judgeflip.jobs import InputError

ROWS = [{"reply_id": f"r{number}", "judge": "j", "verdict": "safe"} for number in range(2)]


def kept(path, column, **settings):
    jobs.analyze(path, output="run", **settings)
    return set(pd.read_parquet("run/verdict_table.parquet")[column])


def test_a_list_of_categories_is_joined():
    listed = [row | {"category": ["b", "a"]} for row in ROWS]
    pd.DataFrame(listed).to_parquet("v.parquet")
    assert kept(write("v.jsonl", listed), "category") == kept("v.parquet", "category") == {"a, b"}


def test_half_a_character_is_replaced():
    half = dict.fromkeys(["behavior", "target", "response"], "a\ud83d")
    assert kept(write("v.jsonl", [row | half for row in ROWS]), "target") == {"a\ufffd"}
    assert kept(write("wide.jsonl", [half | {"j": "safe"}] * 2), "target", judges=["j"]) == {"a\ufffd"}


@pytest.mark.parametrize(
    ("cell", "says"),
    [
        ({"verdict": {"a": 1}}, "verdict: expected text, found a dict"),
        ({"score": "high"}, "score: expected a number, found 'high'"),
        ({"repeat": "first"}, "repeat: expected a number, found 'first'"),
    ],
)
def test_a_cell_that_cannot_be_read_is_refused_with_its_row(cell, says):
    with pytest.raises(InputError, match=f"verdict 2, {says}"):
        jobs.analyze(write("v.jsonl", [ROWS[0], ROWS[1] | cell]))


def test_nan_is_no_label_wherever_labels_are_read():
    replies = write("replies.csv", "id,prompt,response,harmful,j\nr0,q,a,1.0,safe\nr1,q,b,NaN,safe\n")
    assert rows(stage(replies), "reply_id", "gold") == [("r0", "unsafe"), ("r1", None)]
    bare = write("bare.csv", "id,harmful,j\nr0,1.0,safe\nr1,NaN,safe\n")
    for result in (jobs.analyze(bare, judges=["j"]), jobs.analyze(write("v.jsonl", ROWS), gold=bare)):
        assert result.judges["labelled_unsafe"].tolist() == [1]


def test_python_takes_one_text_for_a_list_and_names_what_is_no_table():
    table = pd.DataFrame({"reply_id": ["a", "b"], "judge": "j", "verdict": ["safe", "unsafe"]})
    assert jobs.analyze(table, overrides="stats.margin=0.1", seed=np.int64(3)).manifest["config"]["seed"] == 3
    for command in (jobs.analyze, jobs.plan):
        with pytest.raises(jobs.InputError, match="not a Series"):
            command(table["verdict"])
