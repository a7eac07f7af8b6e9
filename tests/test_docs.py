"""Every sample in the README and docs/ runs, page by page, in a scratch folder.

A block with `title="FILE"` is written to that file. A comment just above a block can say `needs: key` (its audits run
as `plan`), `needs: people` (their sheets are filled in first), `exit: N`, or `not run: WHY`.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from helpers import ROOT, shared
from standin import lines

from judgeflip.jobs.config.catalog import PACKAGED, read_yaml
from judgeflip.jobs.load.download import cache_for

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'(?:<!-- ([^\n]*) -->\n)?```(\w+)(?: title="(.*?)")?\n(.*?)```', re.DOTALL)


def cache_public_data():
    for name in ("jailbreakbench", "mast"):
        download = read_yaml(PACKAGED / f"dataset/{name}.yaml")["download"]
        shutil.copytree(shared(name), cache_for(download["base_url"]))


def fill_in_sheets():
    for file in Path().glob("*/review/*.xlsx"):
        book = openpyxl.load_workbook(file)
        for row in book["Review"].iter_rows(min_row=2):
            row[4].value, row[5].value = "yes", "yes" if "withheld" in row[2].value else "no"
        book.save(file)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_every_sample_runs(page, provider, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("https_proxy", provider.root)  # a download that misses the cache gets no further
    cache_public_data()
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    Path("artifacts").symlink_to(shared("jailbreakbench"))
    provider.judge = lambda seen: "LABEL: 1.3" if "<trace>" in seen.text else lines("withheld" in seen.text)
    for remark, language, title, code in BLOCK.findall(page.read_text()):
        code = code.replace("http://localhost:8000/v1", provider.url)
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(code)
        elif language != "text" and not remark.startswith("not run"):
            if remark == "needs: key":
                code = code.replace("judgeflip audit", "judgeflip plan")
            if remark == "needs: people":
                fill_in_sheets()
            command = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}[language]
            done = subprocess.run([*command, code], capture_output=True, text=True)
            expected = int(remark.removeprefix("exit: ")) if remark.startswith("exit: ") else 0
            assert done.returncode == expected, code + done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
