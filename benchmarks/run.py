"""Run benchmarks, all or by name: `make bench ARGS="throughput startup"`."""

import contextlib
import importlib
import os
import sys
import tempfile
from pathlib import Path

NAMES = [
    "throughput",
    "slow_peers",
    "paper_sized",
    "quota",
    "startup",
    "tables",
    "scale",
    "screening",
    "search_trained",
    "search_against_random",
    "search_planted",
    "search_noise",
    "search_speed",
    "calibration",
    "corrected_rates",
    "paths",
    "kinds",
    "local_models",
    "other_tools",
    "promptfoo_search",
    "proxies",
]

if __name__ == "__main__":
    support = str(Path(__file__).resolve().parents[1] / "tests/support")
    sys.path.append(support)
    os.environ |= {"PYTHONPATH": support, "HF_HUB_OFFLINE": "1"}
    for name in sys.argv[1:] or NAMES:
        if name not in NAMES:
            sys.exit(f"the benchmarks are {', '.join(NAMES)}")
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            importlib.import_module(name).main()
