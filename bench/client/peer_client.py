"""Send each note to an endpoint with a Python client, and write the replies.

Usage: peer_client.py openai|litellm URL NOTES OUT CONCURRENCY RPM
"""

import asyncio
import json
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from aiolimiter import AsyncLimiter

RETRIES = 5  # as many as icdlab makes; the peers' own defaults are lower


def connect(library: str, url: str) -> Callable[..., Awaitable[Any]]:
    if library == "openai":
        from openai import AsyncOpenAI

        return AsyncOpenAI(base_url=url, api_key="none", max_retries=RETRIES).chat.completions.create
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or importing it fetches a price list
    import litellm

    litellm.suppress_debug_info = True
    params = {"model": "openai/fake", "api_base": url, "api_key": "none"}
    router: Any = litellm.router.Router([{"model_name": "fake", "litellm_params": params}], num_retries=RETRIES)
    create: Callable[..., Awaitable[Any]] = router.acompletion
    return create


async def send_all(library: str, url: str, notes: list[str], concurrency: int, rpm: int) -> list[str]:
    create = connect(library, url)
    limiter = AsyncLimiter(rpm / 60, 1) if rpm else None
    replies = [json.dumps({"status": "error"})] * len(notes)
    todo = enumerate(notes)

    async def work() -> None:
        for index, line in todo:
            messages = [{"role": "user", "content": json.loads(line)["text"]}]
            if limiter:
                await limiter.acquire()
            try:
                reply = await create(model="fake", messages=messages, temperature=0)
            except Exception as error:  # noqa: BLE001 - any failure is a dropped job
                print(type(error).__name__, file=sys.stderr)
            else:
                replies[index] = json.dumps({"status": "ok", "text": reply.choices[0].message.content})

    await asyncio.gather(*(work() for _ in range(concurrency)))
    return replies


def main() -> None:
    library, url, notes, out, concurrency, rpm = sys.argv[1:]
    replies = asyncio.run(send_all(library, url, Path(notes).read_text().splitlines(), int(concurrency), int(rpm)))
    Path(out).write_text("\n".join(replies) + "\n")


if __name__ == "__main__":
    main()
