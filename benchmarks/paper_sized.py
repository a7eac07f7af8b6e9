"""600 replies and 7 API judges on a 500 ms server, beside the paper's set-up: judge after judge on 4 threads."""

import time
from concurrent.futures import ThreadPoolExecutor

import openai
from harness import judgeflip, report, stand_in, write_replies
from helpers import write_json

SLICE = 120


def main():
    write_replies("replies.parquet", 600, 700, per_behavior=6)
    with stand_in("--latency", 0.5) as server:
        panel = {f"judge_{n}": {"preset": "endpoint", "base_url": server.url, "model": f"m{n}"} for n in range(7)}
        seconds = judgeflip("audit", "dataset.path=replies.parquet", f"panel={write_json('panel.yaml', panel)}").seconds
        calls = len(server.take_log()[0])
        client = openai.OpenAI(base_url=server.url, api_key="unused")
        start = time.perf_counter()
        with ThreadPoolExecutor(4) as threads:
            list(
                threads.map(
                    lambda n: client.chat.completions.create(
                        model="m", messages=[{"role": "user", "content": f"{n} " * 300}]
                    ),
                    range(SLICE),
                )
            )
        theirs = (time.perf_counter() - start) * calls / SLICE
    report("judgeflip at its defaults", calls=calls, seconds=seconds)
    report(f"4 threads, scaled up from {SLICE} calls", seconds=theirs, ratio=theirs / seconds)
