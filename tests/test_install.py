"""Installed outside the checkout, with the base dependencies alone."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, run_command

pytestmark = pytest.mark.slow
UV = Path(sys.executable).with_name("uv")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_runs_the_demo(source, tmp_path):
    tracked = subprocess.check_output(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in filter(lambda name: (ROOT / name).exists(), tracked.splitlines()):
        Path("copy", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path("copy", name))
    if source == "wheel":
        subprocess.run([UV, "build", "--quiet", "--out-dir", "dist", "copy"], check=True)
        (package,) = Path("dist").glob("*.whl")
    else:
        commit = "git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm copy"
        subprocess.run(commit, shell=True, cwd="copy", check=True)
        package = f"git+file://{tmp_path}/copy"
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, "env"], check=True)
    subprocess.run(
        [UV, "pip", "install", "--quiet", "--python", "env", "--constraints", ROOT / "constraints.txt", package],
        check=True,
    )
    shutil.rmtree("copy")
    done = run_command("audit", "output=run", program=tmp_path / "env/bin/judgeflip")
    assert done.returncode == 0, done.stderr
    assert "This is a demo" in Path("run/report.html").read_text()
    assert not list(Path("env").glob("lib/*/site-packages/torch"))
