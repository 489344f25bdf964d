"""Measure the shared queue. Arguments choose among: kill, restart, scaling, ceiling."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fake_endpoint import Endpoint, fake_endpoint
from harness import ICDLAB, work_folder
from measure import measure

WORK = work_folder("cluster")
Process = subprocess.Popen[bytes]


class Postgres:
    """A server with PostgreSQL's default settings, so every commit waits for the disk."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.bin = Path(os.environ.get("ICDLAB_POSTGRES_BIN") or max(Path("/usr/lib/postgresql").glob("*/bin")))
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"postgres://icdlab@127.0.0.1:{self.port}/postgres"
        self.user = "postgres" if os.getuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "--no-sync", "-A", "trust", "-U", "icdlab", "-D", folder)

    def run(self, program: str, *args: str) -> str:
        return subprocess.run(
            [self.bin / program, *args], user=self.user, cwd="/", check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self.run("pg_ctl", "start", "-D", self.folder, "-l", f"{self.folder}/log", "-o", options)

    def crash(self) -> None:
        self.run("pg_ctl", "stop", "-m", "immediate", "-D", self.folder)

    def number(self, sql: str) -> int:
        return int(self.run("psql", "-XAtc", sql, self.url))

    def await_number(self, sql: str, wanted: Callable[[int], bool]) -> None:
        deadline = time.monotonic() + 60
        while not wanted(self.number(sql)):
            if time.monotonic() > deadline:
                raise TimeoutError(sql)
            time.sleep(0.25)


@dataclass(frozen=True)
class Run:
    finished: int
    endpoint: Endpoint


def write_notes(count: int, size: int) -> Path:
    """Write notes that no earlier run has a reply for."""
    words = [random.randbytes(random.randint(1, 4)).hex() for _ in range(2000)]
    path = WORK / "notes.jsonl"
    texts = (" ".join(random.choices(words, k=size // 5))[:size] for _ in range(count))
    path.write_text("".join(json.dumps({"id": str(i), "text": text}) + "\n" for i, text in enumerate(texts)))
    return path


@contextmanager
def workers(database: Postgres, count: int, concurrency: int) -> Iterator[list[Process]]:
    alive = "SELECT count(*) FROM icdlab.workers WHERE seen_at > now() - interval '3 seconds'"
    command = [ICDLAB, "worker", "--database", database.url, f"--concurrency={concurrency}"]
    started = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(count)]
    try:
        database.await_number(alive, lambda n: n >= count)
        yield started
    finally:
        for worker in started:
            worker.terminate()
        for worker in started:
            worker.wait()


def code(
    database: Postgres, notes: Path, latency: int, rpm: int = 0, meanwhile: Callable[[], None] = lambda: None
) -> Run:
    out = WORK / "pred.jsonl"
    for old in WORK.glob("cache.db*"):
        old.unlink()
    with fake_endpoint(f"-rpm={rpm}", f"-latency={latency}") as endpoint, ThreadPoolExecutor() as pool:
        flags = [f"--database={database.url}", f"--base-url={endpoint.url}", f"--rpm={rpm}", "--model=fake"]
        disturbance = pool.submit(meanwhile)
        measure(
            [ICDLAB, "code", "--coder=direct", "--notes", notes, "--out", out, "--cache", WORK / "cache.db", *flags]
        )
        disturbance.result()
    return Run(sum(json.loads(line)["status"] == "ok" for line in out.read_text().splitlines()), endpoint)


def report(test: str, figures: dict[str, object]) -> None:
    for name, value in figures.items():
        print(f"| {test} | {name} | {value} |", flush=True)


def after_replies(database: Postgres, count: int) -> None:
    database.await_number(
        "SELECT coalesce(sum(answered), 0) FROM icdlab.runs WHERE state = 'running'", lambda n: n >= count
    )


def kill(database: Postgres) -> None:
    count, seen = 1500, dict[str, object]()
    with workers(database, 3, 8) as started:

        def strike() -> None:
            after_replies(database, 250)
            started[0].kill()
            killed = time.monotonic()
            claims = f"SELECT count(*) FROM icdlab.replies WHERE body IS NULL AND worker LIKE '%:{started[0].pid} %'"
            seen["Calls that it held"] = database.number(claims)
            database.await_number(claims, lambda n: n == 0)
            seen["Seconds until they returned"] = f"{time.monotonic() - killed:.1f}"

        run = code(database, write_notes(count, 1000), latency=200, rpm=3000, meanwhile=strike)
    paid = run.endpoint.accepted - run.endpoint.accepted // 100  # the server fails each hundredth
    refused, used = run.endpoint.refused, run.endpoint.rate / 50
    seen |= {"Paid for twice": paid - count, "Refused": f"{refused:.2%}", "Limit used": f"{used:.1%}"}
    report("One of three workers killed", {"Finished": f"{run.finished} of {count}"} | seen)


def restart(database: Postgres) -> None:
    def strike() -> None:
        after_replies(database, 200)
        database.crash()
        time.sleep(2)
        database.start()

    count = 1000
    with workers(database, 2, 16):
        run = code(database, write_notes(count, 1000), latency=200, meanwhile=strike)
    report(
        "Database crashed", {"Finished": f"{run.finished} of {count}", "Paid for twice": run.endpoint.accepted - count}
    )


def scaling(database: Postgres) -> None:
    rates = []
    for count in (1, 4):
        with workers(database, count, 16):
            rates.append(code(database, write_notes(800 * count, 1000), latency=200).endpoint.rate)
    one, four = rates
    report(
        "200 ms latency",
        {"Calls a second, one worker": f"{one:.0f}", "Four workers": f"{four:.0f}", "Ratio": f"{four / one:.2f}"},
    )


def ceiling(database: Postgres) -> None:
    wal, stored = "SELECT pg_current_wal_lsn() - '0/0'", "SELECT pg_total_relation_size('icdlab.replies')"
    for kilobytes, count in ((1, 15_000), (10, 5_000)):
        with workers(database, 2, 128):
            wal_before, stored_before = database.number(wal), database.number(stored)
            run = code(database, write_notes(count, 1000 * kilobytes), latency=0)
        assert run.finished == run.endpoint.accepted == count
        figures: dict[str, object] = {
            "Calls a second": f"{run.endpoint.rate:.0f}",
            "WAL a call (KB)": f"{(database.number(wal) - wal_before) / count / 1000:.1f}",
            "Stored a reply (KB)": f"{(database.number(stored) - stored_before) / count / 1000:.2f}",
        }
        report(f"No latency, {kilobytes} KB notes", figures)


def main() -> None:
    tests = {test.__name__: test for test in (kill, restart, scaling, ceiling)}
    with tempfile.TemporaryDirectory() as folder:
        database = Postgres(folder)
        database.start()
        try:
            measure([ICDLAB, "queue", "status", "--database", database.url])  # creates the schema
            print("| Test | Figure | Result |\n|---|---|---|")
            for name in sys.argv[1:] or tests:
                random.seed(name)
                tests[name](database)
        finally:
            database.crash()


if __name__ == "__main__":
    main()
