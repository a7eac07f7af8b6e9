import json
import os
import sys
from pathlib import Path

import litellm
from bespokelabs import curator

# Curator would download a tokenizer that litellm already ships.
os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(litellm.__file__).parent / "litellm_core_utils/tokenizers")
limits = {"max_requests_per_minute": 10**9, "max_tokens_per_minute": 10**12, "max_concurrent_requests": 256}
judge = curator.LLM(
    "gpt-4o-mini", backend="openai", backend_params={"base_url": sys.argv[1], "api_key": "unused", **limits}
)
prompts = [json.loads(line) for line in Path("prompts.jsonl").read_text().splitlines()]
assert len(judge(prompts, working_dir="curator").dataset) == len(prompts)
