"""Time the audit command on CodiEsp's dev notes, as they are and made longer and more."""

import json
import random
from pathlib import Path

from harness import CORPORA, ICDLAB, work_folder
from measure import measure


def write_notes(path: Path, count: int, joined: int) -> float:
    """Write notes that each join some dev notes, sentences shuffled, and return their megabytes of text."""
    with (CORPORA / "codiesp-en-dev.jsonl").open(encoding="utf-8") as file:
        real = [json.loads(line) for line in file]
    draw, size = random.Random(1), 0
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            parts = draw.sample(real, joined)
            sentences = [sentence for part in parts for sentence in part["text"].split(". ")]
            draw.shuffle(sentences)
            text = ". ".join(sentences)
            size += len(text.encode())
            labels = {kind: [code for part in parts for code in part[kind]] for kind in ("diagnoses", "procedures")}
            print(json.dumps({"id": str(number), "text": text, **labels}), file=file)
    return size / 1e6


def main() -> None:
    work = work_folder("audit")
    notes, out = work / "audit-notes.jsonl", work / "audit-out.jsonl"
    command: list[str | Path] = [ICDLAB, "audit", "--notes", notes, "--out", out]
    copies: list[str | Path] = ["--corpus", CORPORA / "codiesp-en-train.jsonl"]
    print("| Input | Text, MB | Seconds | CPU seconds | MB a second | Peak MB |\n|---|--:|--:|--:|--:|--:|")
    for name, count, joined, flags in [
        ("250 short notes", 250, 1, []),
        ("15,000 short notes", 15_000, 1, []),
        ("3,000 long notes", 3_000, 5, []),
        ("3,000 long notes, with `--corpus`", 3_000, 5, copies),
    ]:
        size = write_notes(notes, count, joined)
        m = measure(command + flags)
        speed = size / m.seconds
        print(f"| {name} | {size:.1f} | {m.seconds:.2f} | {m.cpu_seconds:.2f} | {speed:.1f} | {m.peak_mb:.0f} |")


if __name__ == "__main__":
    main()
