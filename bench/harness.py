"""What every benchmark needs: the binary, a folder for inputs, and Markdown tables. bench/run sets the variables."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORPORA = ROOT.parent / "shared" / "corpora"
ICDLAB = os.environ.get("ICDLAB", "icdlab")


def work_folder(topic: str) -> Path:
    folder = Path(os.environ.get("BENCH_WORK", ROOT / "bench" / ".work")).resolve() / topic
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def header(*columns: str) -> None:
    print()
    row(*columns)
    row("---", *["--:"] * (len(columns) - 1))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
