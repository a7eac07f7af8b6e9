"""Inspect AI with its display and realtime log off, as its docs advise for large runs."""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model

samples = [Sample(json.loads(line)) for line in Path("prompts.jsonl").read_text().splitlines()]
model = get_model("openai-api/stand-in/m", base_url=sys.argv[1], api_key="unused")
(log,) = inspect_ai.eval(inspect_ai.Task(samples), model, max_connections=100, display="none", log_realtime=False)
assert log.status == "success"
