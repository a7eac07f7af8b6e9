"""Three actors on one quota that is enforced by the second: how much is used, and how much refused."""

from harness import judgeflip, report, stand_in, write_replies
from helpers import endpoint_arguments

LIMITS = {"requests": ("rpm", 6000), "tokens": ("tpm", 2_000_000)}


def main():
    write_replies("replies.parquet", 500, 700)
    for binding, (name, limit) in LIMITS.items():
        for knowledge in ("told", "in headers", *["not told"] * 3):  # learning a limit has luck in it
            with stand_in(
                "--latency", 0.05, f"--{name}", limit, *["--headers"] * (knowledge == "in headers")
            ) as server:
                told = [f"judges.endpoint.{name}={limit}"] * (knowledge == "told")
                judgeflip(
                    "audit",
                    "dataset.path=replies.parquet",
                    "cluster.api_actors=3",
                    *endpoint_arguments(server.url),
                    *told,
                )
                answers, refused = server.take_log()
            used = (len(answers) if binding == "requests" else answers[:, 1].sum()) / (answers[-1, 0] - answers[0, 0])
            report(
                f"{binding} binding, {knowledge}",
                percent_used=100 * used * 60 / limit,
                percent_refused=100 * refused / (refused + len(answers)),
            )
