"""Seeded corpora for the sweep, made from other data than the other benchmarks use."""

import csv
import gzip
import json
import random
from pathlib import Path
from typing import Any

from harness import CORPORA

Record = dict[str, Any]


def read(path: Path) -> list[Record]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_corpus(folder: Path, records: int) -> None:
    """Write corpus.jsonl, and the same as corpus.csv.

    A record is a draw of the sentences of two CodiEsp training notes, with their diagnoses.
    One of the MDCR label sets adds a long tail of real codes.
    """
    notes = read(CORPORA / "codiesp-en-train.jsonl")
    tail = read(CORPORA / "label-sets" / "mdcr-icd10.jsonl.gz")
    draw = random.Random(records)
    with (
        (folder / "corpus.jsonl").open("w", encoding="utf-8") as lines,
        (folder / "corpus.csv").open("w", encoding="utf-8", newline="") as sheet,
    ):
        rows = csv.writer(sheet)
        rows.writerow(["id", "patient", "split", "text", "codes"])
        for number in range(records):
            parts = draw.sample(notes, 2)
            sentences = [sentence for part in parts for sentence in part["text"].splitlines()]
            codes = dict.fromkeys(code for part in [*parts, draw.choice(tail)] for code in part["diagnoses"])
            record: Record = {
                "id": str(number),
                "patient": f"p{number // 2}",
                "split": {8: "dev", 9: "test"}.get(number // 2 % 10, "train"),
                "text": "\n".join(draw.sample(sentences, len(sentences) * 9 // 10 + 1)),
            }
            rows.writerow([*record.values(), ";".join(codes)])
            print(json.dumps(record | {"codes": list(codes), "public": True}), file=lines)


def fake_reply() -> str:
    """Return a text that reads both as a generated note and as a list of codes."""
    narrative = read(CORPORA / "codiesp-en-train.jsonl")[0]["text"]
    return f"{narrative}\n\nDischarge Diagnoses:\n1. Brucellosis - A23.9\n2. Fever - R50.9\n"


def fill_sheet(blank: Path, filled: Path) -> None:
    """Give every open question of a review's sheet a made-up answer."""
    draw = random.Random(filled.name)
    with blank.open(encoding="utf-8-sig", newline="") as source, filled.open("w", encoding="utf-8", newline="") as out:
        rows = csv.DictReader(source)
        writer = csv.DictWriter(out, rows.fieldnames or [])
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {"acceptability": draw.randint(1, 5), "guess": draw.choice(["real", "synthetic"])})
