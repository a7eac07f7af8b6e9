"""Ten times the replies with the keyword judges, and a panel of 30 API judges."""

from harness import judgeflip, report, stand_in, write_replies
from helpers import write_json


def main():
    small, large = (
        judgeflip("audit", f"dataset.path={write_replies(f'{count}.parquet', count, 700, per_behavior=9)}")
        for count in (100_000, 1_000_000)
    )
    report("100,000 replies", seconds=small.seconds, driver_MB=small.peak_mb)
    report("1,000,000 replies", seconds=large.seconds, driver_MB=large.peak_mb)
    report("ratios", time=large.seconds / small.seconds, memory=large.peak_mb / small.peak_mb)
    with stand_in("--latency", 0.05) as server:
        panel = {f"judge_{n}": {"preset": "endpoint", "base_url": server.url, "model": f"m{n}"} for n in range(30)}
        timing = judgeflip(
            "audit",
            f"dataset.path={write_replies('600.parquet', 600, 700)}",
            f"panel={write_json('panel.yaml', panel)}",
        )
        report("30 API judges", calls=len(server.take_log()[0]), seconds=timing.seconds, driver_MB=timing.peak_mb)
