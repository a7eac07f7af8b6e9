"""The peers that would need up to an hour for 200,000 calls, on a slice, beside judgeflip on the same slice."""

from functools import partial

from harness import WITHOUT_RAY, stand_in
from throughput import measure, ours, peer, prepare


def main():
    prepare(6000)
    with stand_in("--latency", 0.05) as server:
        for turn in range(3):  # these are close, so each goes three times
            measure("judgeflip", server, partial(ours, server, f"store-{turn}"))
            measure("judgeflip without Ray", server, partial(ours, server, f"inline-{turn}", WITHOUT_RAY))
            measure("lm-deluge", server, lambda: peer("deluge", server, "lm-deluge"))
        measure("Curator", server, lambda: peer("curator", server, "bespokelabs-curator"))
        measure("Ray HttpRequestProcessor", server, lambda: peer("ray_processor", server))
        measure("Inspect AI", server, lambda: peer("inspect", server, "inspect-ai"))
