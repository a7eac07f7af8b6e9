"""The files for renting a cluster, against what can be checked offline."""

import json
import shlex
import shutil
import subprocess
import tomllib
from importlib import resources

import dockerfile
import jsonschema
import kubernetes_validate
import ray
import yaml
from helpers import ROOT, need

from judgeflip.jobs.config.catalog import Catalog
from judgeflip.jobs.config.compose import compose
from judgeflip.jobs.config.overrides import as_tree, parse


def load(name):
    return yaml.safe_load((ROOT / "cluster" / name).read_text())


def test_the_launcher_config_fits_rays_schema():
    schema = json.loads((resources.files("ray.autoscaler") / "ray-schema.json").read_text())
    jsonschema.validate(load("ray-cluster.yaml"), schema)


def test_the_rayjob_has_valid_pods_and_a_valid_command_and_shuts_down():
    job = load("rayjob.yaml")["spec"]
    cluster = job["rayClusterSpec"]
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, **group["template"]}
        kubernetes_validate.validate(pod, "1.32", strict=True)
    assert compose(as_tree(parse(shlex.split(job["entrypoint"])[2:])[0]), Catalog()).cluster.address == "auto"
    assert job["shutdownAfterJobFinishes"] and cluster["rayVersion"].split(".")[:2] == ray.__version__.split(".")[:2]


def test_the_dockerfile_parses_and_copies_the_whole_package_and_nothing_else():
    steps = dockerfile.parse_file(str(ROOT / "cluster/Dockerfile"))  # BuildKit's own parser
    assert {step.cmd.lower() for step in steps} <= set(dockerfile.all_cmds())
    assert steps[0].value[0].startswith(f"rayproject/ray:{load('rayjob.yaml')['spec']['rayClusterSpec']['rayVersion']}")
    copied = {source for step in steps if step.cmd == "COPY" for source in step.value[:-1]}
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"].values()
    assert copied == {"pyproject.toml", "README.md", "LICENSE", *folders}


def test_the_documented_workflow_passes_actionlint():
    need(shutil.which("actionlint"), "actionlint is not installed")
    subprocess.run(["actionlint", ROOT / "docs/examples/judge-gate.yml"], check=True)
