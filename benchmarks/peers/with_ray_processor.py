"""Ray Data's HttpRequestProcessor with 8 actors, which fit on two cores only if they reserve none."""

import json
import sys
from pathlib import Path

from judgeflip.cluster import ray_session

with ray_session():
    import ray.data
    from ray.data.llm import HttpRequestProcessorConfig, build_processor

    processor = build_processor(
        HttpRequestProcessorConfig(url=f"{sys.argv[1]}/chat/completions", concurrency=8, batch_size=32),
        preprocess=lambda row: {"payload": {"model": "m", "messages": [{"role": "user", "content": row["item"]}]}},
        postprocess=lambda row: {"answer": row["http_response"]["choices"][0]["message"]["content"]},
    )
    for stage in processor.stages.values():
        stage.map_batches_kwargs["num_cpus"] = 0
    prompts = [json.loads(line) for line in Path("prompts.jsonl").read_text().splitlines()]
    processor(ray.data.from_items(prompts, override_num_blocks=64)).write_parquet(str(Path("results").resolve()))
