"""Small commands, beside what their libraries alone cost. Medians of runs taken in turn."""

import sys

from harness import median_seconds, report
from helpers import JUDGEFLIP, SHARED

EMPTY_JOB = """
from judgeflip.cluster import ray_session
with ray_session():
    import ray.data
    ray.data.range(2).map_batches(lambda batch: batch).take_all()
"""


def main():
    seconds = median_seconds(
        5,
        empty_ray_data_job=[sys.executable, "-c", EMPTY_JOB],
        demo=[JUDGEFLIP, "audit"],
        demo_from_python=[sys.executable, "-c", "from judgeflip.jobs import audit; audit()"],
    )
    report("seconds", **seconds, ratio=seconds["demo"] / seconds["empty_ray_data_job"])
    plan = [JUDGEFLIP, "plan", "dataset=jailbreakbench", f"dataset.path={SHARED / 'jailbreakbench'}"]
    seconds = median_seconds(
        7,
        import_pandas=[sys.executable, "-c", "import pandas"],
        help=[JUDGEFLIP, "--help"],
        list=[JUDGEFLIP, "list"],
        plan=plan,
        plan_one_api_judge=[*plan, "judges=[gpt_6_luna]"],
        plan_paper_panel=[*plan, "experiment=paper_current"],
    )
    report("seconds", **seconds)
