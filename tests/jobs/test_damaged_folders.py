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
