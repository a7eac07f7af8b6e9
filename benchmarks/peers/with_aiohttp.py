"""The ceiling: one process, no retries, no parsing of verdicts, results written at the end."""

import asyncio
import gc
import sys
from pathlib import Path

import aiohttp
import msgspec
import uvloop


async def main(url):
    prompts, results = iter(Path("prompts.jsonl").read_bytes().splitlines()), []
    gc.disable()

    async def work(session):
        for prompt in prompts:
            body = b'{"model":"m","temperature":0,"messages":[{"role":"user","content":%s}]}' % prompt
            async with session.post(f"{url}/chat/completions", data=body) as response:
                results.append(msgspec.json.decode(await response.read())["choices"][0]["message"]["content"])

    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, headers={"Content-Type": "application/json"}) as session:
        await asyncio.gather(*(work(session) for _ in range(1024)))
    Path("results.json").write_bytes(msgspec.json.encode(results))


uvloop.run(main(sys.argv[1]))
