import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, need

pytestmark = pytest.mark.slow


def test_three_nodes_and_s3_give_one_machines_tables_though_a_node_dies():
    need(shutil.which("weed"), "SeaweedFS is not installed")
    need(subprocess.run(["unshare", "--net", "true"]).returncode == 0, "network namespaces need root")
    command = ["unshare", "--net", sys.executable, Path(__file__).with_name("three_nodes.py")]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(ROOT / "tests/support")}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    found = json.loads(done.stdout.splitlines()[-1])
    print(found)
    for case, says in (("local store", "cannot see store="), ("wrong token", "token")):
        code, said, calls = found[case]
        assert (code, calls) == (2, 0) and says in said.splitlines()[-1]
    assert found["exit"] == 0, Path("audit.log").read_text()
    assert "raylet" not in Path("audit.log").read_text()
    assert found["callers"] == 3 and found["killed_at"] < found["trials"]
    assert found["refused"] == 0
    assert found["trials"] <= found["calls"] <= found["trials"] + 64 + 2 * 150
    on_cluster, alone = (
        {file.name: file.read_text() for file in Path(folder).iterdir()} for folder in ("tables", "alone/tables")
    )
    assert on_cluster == alone and "flips.csv" in alone
