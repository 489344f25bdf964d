"""Score and time the lexical coder, and print Markdown tables. Arguments pick parts: quality, speed, peer."""

import gzip
import json
import random
import sys
from pathlib import Path

from harness import CORPORA, ICDLAB, work_folder
from measure import Measurement, measure

HERE = Path(__file__).parent
SHARED = CORPORA.parent
WORK = work_folder("lexical")
TRAIN, DEV = (SHARED / "corpora" / f"codiesp-en-{split}.jsonl" for split in ("train", "dev"))
PRED = WORK / "pred.jsonl"


def code(notes: Path, *flags: str | Path, repeats: int = 1) -> Measurement:
    return measure([ICDLAB, "code", "--coder", "lexical", "--notes", notes, "--out", PRED, *flags], repeats)


def notes_file(count: int) -> tuple[Path, float]:
    """Write notes of about 10 KB, each of CodiEsp's dev sentences drawn afresh. Return the file and its MB of text."""
    sentences = [
        s for line in DEV.read_text(encoding="utf-8").splitlines() for s in json.loads(line)["text"].splitlines()
    ]
    draw, size, path = random.Random(1), 0, WORK / f"notes-{count}.jsonl"
    with path.open("w", encoding="utf-8") as out:
        for i in range(count):
            text = "\n".join(draw.choices(sentences, k=78))
            size += len(text.encode())
            print(json.dumps({"id": str(i), "text": text}, ensure_ascii=False), file=out)
    return path, size / 1e6


def quality() -> None:
    print("| Kind | Coder | Tables | Precision | Recall | Micro-F1 | Macro-F1 over gold labels |")
    print("|---|---|---|--:|--:|--:|--:|")
    full: list[str | Path] = ["--codes", SHARED / "icd"]
    fit: list[str | Path] = ["--fit", TRAIN]
    runs: list[tuple[str, str, str, list[str | Path]]] = [
        ("diagnosis", "default", "embedded", []),
        ("diagnosis", "default", "with the Alphabetic Index", full),
        ("diagnosis", "default, `--year 2018`", "embedded", ["--year", "2018"]),
        ("diagnosis", "`--fit`", "embedded", fit),
        ("diagnosis", "`--fit`", "with the Alphabetic Index", fit + full),
        ("procedure", "default", "embedded", []),
        ("procedure", "`--fit`", "embedded", fit),
    ]
    for kind, coder, tables, flags in runs:
        code(DEV, "--kind", kind, *flags)
        flat = json.loads(measure([ICDLAB, "eval", "--gold", DEV, "--pred", PRED, "--kind", kind, "--json"]).stdout)[
            "flat"
        ]
        scores = [
            flat["micro"]["precision"],
            flat["micro"]["recall"],
            flat["micro"]["f1"],
            flat["macro_over_gold_labels"]["f1"],
        ]
        print(f"| {kind} | {coder} | {tables} | " + " | ".join(f"{s:.3f}" for s in scores) + " |", flush=True)


def speed() -> None:
    (one, _), (many, mb) = notes_file(1), notes_file(10_000)
    print(f"| Tables | One note, s | {mb:.0f} MB of notes, s | MB/s, start included | Peak MB |\n|---|--:|--:|--:|--:|")
    runs: list[tuple[str, list[str | Path]]] = [
        ("embedded", []),
        ("with the Alphabetic Index", ["--codes", SHARED / "icd"]),
    ]
    for tables, flags in runs:
        start, run = code(one, *flags, repeats=2), code(many, *flags)
        print(
            f"| {tables} | {start.seconds:.2f} | {run.seconds:.2f} | {mb / run.seconds:.1f} | {run.peak_mb:.0f} |",
            flush=True,
        )


def peer() -> None:
    """Give both the titles and inclusion terms of ICD-10-CM. icdlab has its own terms besides."""
    terms = WORK / "terms.tsv"
    with terms.open("w", encoding="utf-8") as out:
        with gzip.open(SHARED / "icd" / "icd10cm.tsv.gz", "rt", encoding="utf-8") as lines:
            rows = [
                (r[0], r[-1])
                for r in (line.rstrip("\n").split("\t") for line in lines)
                if r[2].endswith("category") and len(r[0]) < 8
            ]
        with gzip.open(SHARED / "icd" / "icd10cm_terms.tsv.gz", "rt", encoding="utf-8") as lines:
            rows += [(r[0], r[2]) for r in (line.split("\t") for line in lines) if r[1] == "inclusion"]
        out.writelines(f"{c}\t{term.replace(chr(34), '')}\n" for c, term in rows if term.strip() and "-" not in c)
    (few, few_mb), (many, many_mb) = notes_file(20), notes_file(3_000)
    theirs = measure([sys.executable, HERE / "peer_medspacy.py", terms, few])
    their_rate = few_mb / json.loads(theirs.stdout)["notes"]
    flags = ("--kind", "diagnosis", "--terms", terms)
    small, large = code(few, *flags), code(many, *flags)
    our_rate = many_mb / large.cpu_seconds
    print("| With the same terms | medspaCy | icdlab | Ratio |\n|---|--:|--:|--:|")
    print(f"| MB of notes a second, on one core | {their_rate:.3f} | {our_rate:.1f} | {our_rate / their_rate:.0f} |")
    ratio = theirs.seconds / small.seconds
    print(f"| 20 notes with the start, s | {theirs.seconds:.1f} | {small.seconds:.2f} | {ratio:.0f} |")
    print(f"| Peak MB | {theirs.peak_mb:.0f} | {large.peak_mb:.0f} | {theirs.peak_mb / large.peak_mb:.1f} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["quality", "speed", "peer"]:
        {"quality": quality, "speed": speed, "peer": peer}[part]()
        print()
