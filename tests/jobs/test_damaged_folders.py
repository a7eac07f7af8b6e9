"""A damaged file in a run folder is named with its cure, and costs no calls."""

import os
from pathlib import Path

import pytest
from standin import SAFE

from judgeflip import jobs
from judgeflip.jobs import InputError
from judgeflip.jobs.cli import main


def truncate(pattern):
    file = next(Path("run").glob(pattern))
    os.truncate(file, file.stat().st_size // 2)


@pytest.mark.parametrize("pattern", ["replies/*", "verdicts/*"])
def test_a_damaged_parquet_file_is_named_and_a_rerun_rebuilds_it(audit, provider, capsys, pattern):
    provider.answer(SAFE, when="Thanks")
    audit(output="run")
    assert main(["review", "export", "run=run"]) == 0
    truncate(pattern)
    with pytest.raises(InputError, match=r"parquet is damaged .*run the audit again"):
        jobs.analyze("run")
    if pattern == "replies/*":
        assert main(["export", "run=run", "output=wrapped.jsonl"]) == 2
        assert "run the audit again" in capsys.readouterr().err and not Path("wrapped.jsonl").exists()
    assert audit(output="run").exit_code == jobs.analyze("run").exit_code == 0


@pytest.mark.parametrize(
    "name", ["label/key.json", "label/strata.parquet", "joined_labels.parquet", "review/scores.json", ".published.json"]
)
def test_a_rerun_is_refused_with_the_cure_before_any_call(audit, provider, name):
    jobs.label_export(audit(output="run"), 10)
    Path("run", name).parent.mkdir(exist_ok=True)
    Path("run", name).write_text("{")
    calls = provider.calls
    with pytest.raises(InputError, match=f"{name} is damaged.*(delete|restore) it"):
        audit(output="run", store_max_age=0)
    assert provider.calls == calls
