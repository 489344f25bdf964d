"""Time report on eval's benchmark inputs, open each page in Chromium, and print a Markdown table."""

import os
import re
import subprocess
from pathlib import Path

from harness import ICDLAB, work_folder
from label_sets import sets_folder
from measure import measure

WORK = work_folder("report")


def in_browser(page: Path) -> list[str]:
    """Return the milliseconds that the page takes to open, and to answer a search."""
    command = ["go", "test", "-run=^$", "-bench=Page", "-benchtime=3x", "."]
    environment = {**os.environ, "REPORT_PAGE": page.resolve().as_uri()}
    done = subprocess.run(
        command, cwd=Path(__file__).parent, env=environment, stdout=subprocess.PIPE, text=True, check=True
    )
    return [f"{float(ms):.0f}" for ms in re.findall(r"([\d.]+) (?:open|search)-ms", done.stdout)]


def main() -> None:
    print("| Records × labels | Build, s | CPU, s | Memory, MB | Page, MB | Open, ms | Search, ms |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for records, labels in ((3_372, 5_000), (20_000, 8_000)):
        folder = sets_folder(WORK, records, labels)
        gold, page = folder / "gold.jsonl", folder / "report.html"
        built = measure([ICDLAB, "report", "--gold", gold, "--pred", folder / "pred.jsonl", "--out", page], 3)
        cells = [
            f"{records:,} × {labels:,}",
            f"{built.seconds:.2f}",
            f"{built.cpu_seconds:.2f}",
            f"{built.peak_mb:.0f}",
        ]
        print("| " + " | ".join([*cells, f"{page.stat().st_size / 1e6:.1f}", *in_browser(page)]) + " |", flush=True)


if __name__ == "__main__":
    main()
