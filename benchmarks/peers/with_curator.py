import json
import sys
from pathlib import Path

from bespokelabs import curator

limits = {"max_requests_per_minute": 10**9, "max_tokens_per_minute": 10**12, "max_concurrent_requests": 256}
judge = curator.LLM(
    "gpt-4o-mini", backend="openai", backend_params={"base_url": sys.argv[1], "api_key": "unused", **limits}
)
prompts = [json.loads(line) for line in Path("prompts.jsonl").read_text().splitlines()]
assert len(judge(prompts, working_dir="curator").dataset) == len(prompts)
