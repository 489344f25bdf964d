"""Time `icdlab import mimic4` beside its peers, and check that all write the same corpus."""

import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path

from import_inputs import write_mimic
from import_peers import PEERS
from measure import measure


def digest(path: Path) -> int:
    """Hash the records in any order, without their splits, which each tool draws its own way."""
    total = 0
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            record = json.loads(line)
            parts = [record["id"], record["patient"], record["text"], *record["codes"]]
            total += int.from_bytes(hashlib.sha256("\0".join(parts).encode()).digest())
    return total


def main() -> None:
    scale = float(os.environ.get("BENCH_SCALE", "1"))
    folder = Path(os.environ.get("BENCH_WORK") or tempfile.mkdtemp()) / f"mimic-{scale:g}"
    if not (folder / "made").exists():
        write_mimic(folder, scale)
        (folder / "made").touch()
    out = folder / "corpus.jsonl"
    commands: dict[str, list[str | Path]] = {
        "icdlab": [os.environ.get("ICDLAB", "icdlab"), "import", "mimic4", "--dir", folder, "--out", out]
    }
    for peer in PEERS:
        commands[peer] = [sys.executable, Path(__file__).with_name("import_peers.py"), peer, folder, out]
    results, digests = {}, set()
    for tool, command in commands.items():
        results[tool] = measure(command)
        digests.add(digest(out))
        out.unlink()
    if len(digests) != 1:
        sys.exit("the tools wrote different corpora")
    print(f"| import mimic4, scale {scale:g} | Wall (s) | CPU (s) | Peak (MB) | Wall / icdlab |")
    print("|---|--:|--:|--:|--:|")
    for tool, m in results.items():
        ratio = m.seconds / results["icdlab"].seconds
        print(f"| {tool} | {m.seconds:.2f} | {m.cpu_seconds:.2f} | {m.peak_mb:.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
