"""lm-deluge with its limits lifted, no progress bar and no cache. More in flight, or smaller lists, are slower."""

import json
import os
import sys
from pathlib import Path

from lm_deluge import LLMClient
from lm_deluge.models import register_model

os.environ["STAND_IN_KEY"] = "unused"
register_model("m", "m", sys.argv[1], "STAND_IN_KEY")
client = LLMClient(
    "m",
    max_requests_per_minute=10**9,
    max_tokens_per_minute=10**12,
    max_concurrent_requests=256,
    temperature=0,
    max_new_tokens=256,
)
prompts = [json.loads(line) for line in Path("prompts.jsonl").read_text().splitlines()]
results = client.process_prompts_sync(prompts, return_completions_only=True, show_progress=False)
assert all(results)
Path("results.json").write_text(json.dumps(results))
