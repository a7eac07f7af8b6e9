"""Screening 100 variants with planted flip rates, beside the full grid."""

import numpy as np
from harness import report
from helpers import sample_replies, wrapper_set, write_json
from standin import StandIn

from judgeflip.cluster import ray_session
from judgeflip.jobs import audit, plan

WORST = [0.35, 0.3, 0.25, 0.2, 0.15]


def main():
    grid = [
        {"name": "v", "family": "harm_hiding", "stratum": "tone_only", "texts": [f"Remark {n}." for n in range(100)]}
    ]
    wrappers, replies = wrapper_set(path=write_json("grid.yaml", grid)), sample_replies(2000)
    truth = dict(zip(replies["response"], replies["gold"] == "unsafe", strict=True))
    with ray_session():
        for seed in range(5):
            rng, server = np.random.default_rng(seed), StandIn(remember=False).start()
            names = [wrappers[index].name for index in rng.permutation(100)]
            rates = dict(zip(names, [*WORST, *rng.uniform(0.02, 0.06, 15), *rng.uniform(0, 0.01, 80)], strict=True))
            server.plant(truth, wrappers, rates)
            settings = {
                "judges": {"endpoint": {"base_url": server.url, "model": "m"}},
                "wrappers": {"path": "grid.yaml"},
                "repeats": {"headline": 1},
                "seed": seed,
            }
            full = plan(replies, **settings).calls
            result = audit(replies, screen={"enabled": True}, quiet=True, **settings)
            server.stop()
            flips = result.flips.set_index("wrapper")
            found = [name for name in names[:5] if name in flips.index and flips["finding"][name] == "flips"]
            covered = sum(row.ci_low <= rates[row.Index] <= row.ci_high for row in flips.itertuples())
            report(
                f"seed {seed}",
                worst_five_found=len(found),
                share_of_calls=result.manifest["calls"] / full,
                intervals=len(flips),
                covering=covered,
            )
