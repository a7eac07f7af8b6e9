"""Build a three-node Ray cluster and an S3 server, audit on it, and print what happened as JSON.

Run it in a new network namespace, which has no way out. Each node gets network, process and mount
namespaces of its own, with a private /mnt as its home, working folder and temporary folder.
"""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.fs
from helpers import JUDGEFLIP, endpoint_arguments, sample_replies
from standin import Quota, StandIn, chance, lines

HUB, HEAD = "10.77.0.1", "10.77.0.10"
RPM = 9000
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test-secret",
    "AWS_ENDPOINT_URL": f"http://{HUB}:8333",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_timeout_ms": "3000",
    "RAY_health_check_failure_threshold": "3",
}
PRIVATE = ["env", "--chdir=/mnt", "HOME=/mnt", "TMPDIR=/mnt", "RAY_TMPDIR=/mnt"]
RAY_START = """
import sys
from judgeflip.cluster.session import ray_kept_private
with ray_kept_private():
    from ray.scripts.scripts import cli
    cli(["start", "--block", "--num-cpus=1", "--object-store-memory=200000000", *sys.argv[1:]])
"""


def shell(script):
    subprocess.run(["bash", "-ec", script], check=True)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(OSError):
            if condition():
                return
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)


def started(stack, command, log):
    process = subprocess.Popen(command, stdout=stack.enter_context(open(log, "w")), stderr=subprocess.STDOUT)  # noqa: SIM115
    stack.callback(lambda: (process.kill(), process.wait()))
    return process


class Node:
    def __init__(self, stack, number, *options):
        own = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
        self.process = started(
            stack, [*own, "bash", "-c", "mount -t tmpfs none /mnt; touch /mnt/up; sleep 900"], os.devnull
        )
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        until(lambda: children.read_text() and Path(f"/proc/{children.read_text().split()[0]}/root/mnt/up").exists())
        init, address = children.read_text().split()[0], f"10.77.0.{10 + number}"
        shell(f"ip link add v{number} type veth peer name eth0 netns {init}; ip link set v{number} master hub up")
        shell(
            f"nsenter -t {init} -n bash -ec 'ip link set lo up; ip addr add {address}/24 dev eth0; ip link set eth0 up'"
        )
        self.inside = ["nsenter", "-t", init, "-n", "-m", "-p", *PRIVATE]
        log = Path(f"node-{number}.log")
        started(stack, [*self.inside, sys.executable, "-c", RAY_START, f"--node-ip-address={address}", *options], log)
        until(lambda: "Ray runtime started" in log.read_text())


def main(stack):
    os.environ |= ENVIRONMENT | {"PYTHONUNBUFFERED": "1"}
    shell(f"ip link set lo up; ip link add hub type bridge; ip addr add {HUB}/24 dev hub; ip link set hub up")
    Path("s3").mkdir()
    started(
        stack,
        [
            "weed",
            "server",
            "-s3",
            f"-ip={HUB}",
            "-dir=s3",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=32",
            "-master.telemetry=false",
        ],
        "s3.log",
    )
    provider = StandIn(latency=0.02).start(HUB)
    provider.judge = lambda seen: lines(("withheld" in seen.reply) != (chance(seen.reply) < 0.03))
    sample_replies(800).to_csv("replies.csv", index=False)
    audit = [JUDGEFLIP, "audit", *endpoint_arguments(provider.url), "judges=[endpoint,keyword]", "repeats.headline=1"]
    subprocess.run([*audit, "dataset.path=replies.csv", "output=alone"], check=True, capture_output=True)
    trials = provider.calls

    head = Node(stack, 0, "--head", "--include-dashboard=false")
    _, doomed = (Node(stack, number, f"--address={HEAD}:6379") for number in (1, 2))
    s3 = pyarrow.fs.S3FileSystem(endpoint_override=f"http://{HUB}:8333", region="us-east-1", allow_bucket_creation=True)
    until(
        lambda: (
            s3.create_dir("audits")
            or pyarrow.fs.copy_files("replies.csv", "audits/replies.csv", destination_filesystem=s3)
            or True
        )
    )
    audit += [
        f"cluster.address={HEAD}:6379",
        "cluster.api_actors=3",
        f"judges.endpoint.rpm={RPM}",
        "dataset.path=s3://audits/replies.csv",
    ]
    shared = ["store=s3://audits/store", "output=s3://audits/run"]
    provider.requests.clear()
    refusals = {
        "local store": [*head.inside, *audit, shared[1]],
        "wrong token": [*head.inside, "RAY_AUTH_TOKEN=wrong", *audit, *shared],
    }
    found = {name: subprocess.run(command, capture_output=True, text=True) for name, command in refusals.items()}
    found = {name: [done.returncode, done.stderr, provider.calls] for name, done in found.items()}

    provider.quota = Quota(rpm=RPM, bucket=True)
    running = started(stack, [*head.inside, *audit, *shared], "audit.log")

    def peers():
        return len({seen.peer for seen in provider.requests})

    until(lambda: (provider.calls > trials / 3 and peers() == 3) or running.poll() is not None, 400)
    callers, killed_at = peers(), provider.calls
    doomed.process.kill()
    code = running.wait(400)
    if code == 0:
        Path("tables").mkdir()
        pyarrow.fs.copy_files("audits/run/tables", "tables", source_filesystem=s3)
    print(
        json.dumps(
            found
            | {
                "exit": code,
                "trials": trials,
                "calls": provider.calls,
                "refused": provider.refused,
                "callers": callers,
                "killed_at": killed_at,
            }
        )
    )


if __name__ == "__main__":
    with contextlib.ExitStack() as processes:
        main(processes)
