"""Compare icdlab's model client with Python's. Arguments choose among: speed, limits, memory."""

import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from measure import Measurement, measure

HERE = Path(__file__).resolve().parent
WORK = Path(os.environ.get("BENCH_WORK", HERE.parent / ".work")).resolve() / "client"
ICDLAB = os.environ.get("ICDLAB", "icdlab")
CLIENTS = ["icdlab", "openai", "litellm"]
WORDS = [
    "patient",
    "admitted",
    "with",
    "chest",
    "pain",
    "fever",
    "was",
    "given",
    "fluids",
    "and",
    "discharged",
    "stable",
]
CACHE = WORK / "cache.db"


@dataclass(frozen=True)
class Run:
    process: Measurement
    received: int
    accepted: int
    seconds: float  # from the first call that the server accepted to the last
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
    serve = [str(WORK / "server"), f"-rpm={limit}", f"-latency={100 if limit else 0}"]
    with subprocess.Popen(serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        url = server.stdout.readline().strip()
        if client == "icdlab":
            for old in WORK.glob("cache.db*"):
                old.unlink()
            process = measure(code(path, f"--base-url={url}", f"--concurrency={concurrency}", f"--rpm={declared}"))
        else:
            process = measure(
                [sys.executable, HERE / "peer_client.py", client, url, path, out, str(concurrency), str(declared)]
            )
        counts = json.loads(server.communicate()[0])
    done = sum(json.loads(line)["status"] == "ok" for line in out.read_text().splitlines())
    return Run(process, dropped=count - done, **counts)


def header(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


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
            f"{count / busy.seconds:.0f}",
            f"{idle.process.cpu_seconds:.2f}",
            f"{busy.process.peak_mb:.0f}",
        )


def limits() -> None:
    header("Client", "Limit", "Limit used", "Refused", "Jobs dropped")
    notes(1500)
    for declared in (3000, 0):
        with ThreadPoolExecutor() as pool:  # they mostly wait, and each has its own server
            runs = pool.map(partial(run, count=1500, concurrency=64, limit=3000, declared=declared), CLIENTS)
        for client, r in zip(CLIENTS, runs, strict=True):
            used, refused = r.accepted / r.seconds / 50, 1 - r.accepted / r.received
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
    WORK.mkdir(parents=True, exist_ok=True)
    subprocess.run(["go", "build", "-o", WORK / "server", "./server"], cwd=HERE, check=True)
    parts = {"speed": speed, "limits": limits, "memory": memory}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
