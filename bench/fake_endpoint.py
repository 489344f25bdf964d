"""Run bench/client/server, a fake chat endpoint on loopback."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import ROOT, work_folder


@dataclass
class Endpoint:
    """The counts are known once the endpoint has stopped."""

    url: str
    received: int = 0
    accepted: int = 0
    seconds: float = 0  # from the first call that it accepted to the last

    @property
    def rate(self) -> float:
        return self.accepted / self.seconds

    @property
    def refused(self) -> float:
        return 1 - self.accepted / self.received


@cache
def built() -> Path:
    program = work_folder("endpoint") / "server"
    subprocess.run(["go", "build", "-o", program, "./bench/client/server"], cwd=ROOT, check=True)
    return program


@contextmanager
def fake_endpoint(*flags: str) -> Iterator[Endpoint]:
    with subprocess.Popen([built(), *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        endpoint = Endpoint(server.stdout.readline().strip())
        yield endpoint
        vars(endpoint).update(json.loads(server.communicate()[0]))
