"""Compare icdlab's model client with Python's. Arguments choose among: speed, limits, memory."""

import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from fake_endpoint import Endpoint, built, fake_endpoint
from harness import ICDLAB, header, row, work_folder
from measure import Measurement, measure

HERE = Path(__file__).resolve().parent
WORK = work_folder("client")
CLIENTS = ["icdlab", "openai", "litellm"]
WORDS = "patient admitted with chest pain fever was given fluids and discharged stable".split()
CACHE = WORK / "cache.db"


@dataclass(frozen=True)
class Run:
    process: Measurement
    endpoint: Endpoint
    dropped: int


@cache
def notes(count: int) -> Path:
    """Return a file of different notes of 1 KB."""
    path, draw = WORK / f"notes-{count}.jsonl", random.Random(count)
    with path.open("w") as file:
        for i in range(count):
            print(json.dumps({"id": str(i), "text": f"{i} {' '.join(draw.choices(WORDS, k=200))}"[:1000]}), file=file)
    return path


def output(client: str) -> Path:
    return WORK / f"{client}.jsonl"


def code(path: Path, *flags: str) -> list[str | Path]:
    return [
        ICDLAB,
        "code",
        "--coder=direct",
        "--notes",
        path,
        "--out",
        output("icdlab"),
        "--cache",
        CACHE,
        "--model=fake",
        *flags,
    ]


def run(client: str, count: int, concurrency: int, limit: int = 0, declared: int = 0) -> Run:
    path, out = notes(count), output(client)
    with fake_endpoint(f"-rpm={limit}", f"-latency={100 if limit else 0}") as endpoint:
        url = endpoint.url
        if client == "icdlab":
            for old in WORK.glob("cache.db*"):
                old.unlink()
            process = measure(code(path, f"--base-url={url}", f"--concurrency={concurrency}", f"--rpm={declared}"))
        else:
            process = measure(
                [sys.executable, HERE / "peer_client.py", client, url, path, out, str(concurrency), str(declared)]
            )
    done = sum(json.loads(line)["status"] == "ok" for line in out.read_text().splitlines())
    return Run(process, endpoint, dropped=count - done)


def speed() -> None:
    header("Client", "Calls", "CPU per call (ms)", "Calls a second", "Start-up CPU (s)", "Peak memory (MB)")
    for client, count in zip(CLIENTS, [10_000, 2_000, 500], strict=True):
        idle, busy = run(client, 1, 16), run(client, count, 16)
        assert busy.dropped == 0
        each = (busy.process.cpu_seconds - idle.process.cpu_seconds) / count
        row(
            client,
            count,
            f"{1000 * each:.2f}",
            f"{count / busy.endpoint.seconds:.0f}",
            f"{idle.process.cpu_seconds:.2f}",
            f"{busy.process.peak_mb:.0f}",
        )


def limits() -> None:
    header("Client", "Limit", "Limit used", "Refused", "Jobs dropped")
    notes(1500)
    built()
    for declared in (3000, 0):
        with ThreadPoolExecutor() as pool:  # they mostly wait, and each has its own server
            runs = pool.map(partial(run, count=1500, concurrency=64, limit=3000, declared=declared), CLIENTS)
        for client, r in zip(CLIENTS, runs, strict=True):
            used, refused = r.endpoint.rate / 50, r.endpoint.refused
            row(client, "declared" if declared else "undeclared", f"{used:.1%}", f"{refused:.1%}", r.dropped)


def memory() -> None:
    header("icdlab on 100,000 notes", "Seconds", "Notes a second", "Peak memory (MB)")
    count = 100_000
    online = run("icdlab", count, 16).process
    recorded = output("icdlab").read_bytes()
    replay = measure(code(notes(count), "--offline"))
    assert output("icdlab").read_bytes() == recorded
    for name, m in (("online", online), ("replay", replay)):
        row(name, f"{m.seconds:.1f}", f"{count / m.seconds:.0f}", f"{m.peak_mb:.0f}")


def main() -> None:
    parts = {"speed": speed, "limits": limits, "memory": memory}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
