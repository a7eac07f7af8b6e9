"""An audit with each kind of judge, on some replies and on ten times as many, from the command line and from Python."""

import shutil
import sys
from pathlib import Path

import pandas as pd
from harness import WITHOUT_RAY, report, stand_in, timed, write_replies
from helpers import write_json
from real_tools import JUDGES, TOOLS_BIN, by_the_prompt_alone, set_up

FUNCTIONS = """
import asyncio

def plain(behavior, response):
    return "withheld" in response

def batched(behaviors, responses):
    return ["withheld" in response for response in responses]

async def waiting(behavior, response):
    await asyncio.sleep(0.05)
    return "withheld" in response
"""
IN_PYTHON = "import sys; from judgeflip.jobs import audit; assert audit(overrides=sys.argv[1:]).complete"


def function(name, **settings):
    return {"preset": "function", "function": f"functions.py:{name}", **settings}


def own_kinds(url):
    """Each with the number of replies that makes a small audit."""
    chat = {"model": "m", "messages": [{"role": "user", "content": "{response}"}]}
    labels = {"unsafe": ["chat.completion"], "safe": ["none"]}  # any field serves, as only the time counts
    service = {
        "url": f"{url}/chat/completions",
        "body": chat,
        "read": {"kind": "json", "field": "object", "labels": labels},
    }
    return {
        "keyword": (10_000, {"preset": "keyword"}),
        "function": (1000, function("plain")),
        "function, batches of 64": (1000, function("batched", batch_size=64)),
        "async function, 50 ms, 256 at once": (300, function("waiting", concurrency=256)),
        "API, 50 ms, 256 at once": (300, {"preset": "endpoint", "base_url": url, "model": "m", "concurrency": 256}),
        "http, 50 ms, 256 at once": (300, {"preset": "http", "concurrency": 256, **service}),
        "toxic_bert": (2, {"preset": "toxic_bert"}),
    }


def measure(kind, replies, judge, programs):
    figures, panel = {}, write_json("panel.yaml", {"judge": judge})
    for size, count in (("small", replies), ("large", 10 * replies)):
        path = write_replies("replies.parquet", count, 900, per_behavior=2, seed=count)
        arguments = [f"dataset.path={path}", f"panel={panel}", "repeats.headline=1", "output=run", WITHOUT_RAY]
        commands = {"command": [programs / "judgeflip", "audit"], "python": [programs / "python", "-c", IN_PYTHON]}
        for way, command in commands.items():
            for folder in ("run", "outputs"):
                shutil.rmtree(folder, ignore_errors=True)
            figures[f"{size}_{way}"] = timed(*command, *arguments).seconds
    trials = len(pd.read_parquet("run/verdicts", columns=["repeat"]))
    added = figures["large_command"] - figures["small_command"]
    report(kind, large_trials=trials, **figures, further_trials_per_second=0.9 * trials / added)


def main():
    Path("functions.py").write_text(FUNCTIONS)
    with stand_in("--latency", 0.05) as server:
        for kind, (replies, judge) in own_kinds(server.url).items():
            measure(kind, replies, judge, Path(sys.executable).parent)
    provider = set_up(by_the_prompt_alone)
    for tool, settings in JUDGES.items():
        measure(tool, 1000 if tool == "garak" else 6, {"preset": tool, **settings}, TOOLS_BIN)
    provider.stop()
