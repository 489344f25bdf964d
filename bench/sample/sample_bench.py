"""Time sample beside sample_peer.py, and the rule-based methods of augment."""

import gzip
import itertools
import random
import sys
from pathlib import Path

import orjson
from harness import CORPORA, ICDLAB, work_folder
from measure import measure

HERE = Path(__file__).resolve().parent
REPEATS = 3


def write_labels(path: Path, records: int, text: str) -> None:
    """Write made-up admissions of about 16 real diagnosis codes each, with a long tail."""
    with gzip.open(CORPORA / "label-sets" / "mdcr-icd10.jsonl.gz") as lines:
        codes = sorted({code for line in lines for code in orjson.loads(line)["diagnoses"]} - {"E89.9", "V25.09"})
    rng = random.Random(1)
    rng.shuffle(codes)
    weights = list(itertools.accumulate((rank + 10) ** -1.9 for rank in range(len(codes))))
    with path.open("wb") as out:
        for number in range(records):
            record = {
                "id": str(20_000_000 + number),
                "split": rng.choices(["train", "dev", "test"], [90, 3.5, 6.5])[0],
                "text": text,
                "codes": list(dict.fromkeys(rng.choices(codes, cum_weights=weights, k=rng.randint(5, 33)))),
            }
            out.write(orjson.dumps(record) + b"\n")


def targets_of(sets: Path) -> set[str]:
    return {code for line in sets.read_bytes().splitlines() for code in orjson.loads(line)["targets"]}


def time_sample(work: Path, notes: list[dict[str, str]]) -> None:
    print("| Corpus | Targets | Python | `--preset falis` | Ratio | `--preset default` | Peak MB, Python and falis |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    corpus, ours, theirs = work / "labels.jsonl", work / "sets.jsonl", work / "peer.jsonl"
    for name, text in [("120,000 records, no text", ""), ("120,000 records of 2 KB", notes[0]["text"][:2000])]:
        write_labels(corpus, 120_000, text)
        command: list[str | Path] = [ICDLAB, "sample", "--corpus", corpus, "--out", ours]
        default = measure(command, REPEATS)
        falis = measure([*command, "--preset", "falis", "--max-families", "0"], REPEATS)
        peer = measure([sys.executable, HERE / "sample_peer.py", corpus, theirs], REPEATS)
        if targets_of(ours) != targets_of(theirs):
            raise RuntimeError("icdlab and the peer chose different targets")
        print(
            f"| {name} | {len(targets_of(ours))} | {peer.seconds:.2f} s | {falis.seconds:.2f} s "
            f"| {peer.seconds / falis.seconds:.1f} | {default.seconds:.2f} s "
            f"| {peer.peak_mb:.0f}, {falis.peak_mb:.0f} |"
        )
    corpus.unlink()


def time_augment(work: Path, notes: list[dict[str, str]]) -> None:
    corpus, copies = work / "notes.jsonl", 100
    with corpus.open("wb") as out:
        for copy, note in itertools.product(range(copies), notes):
            out.write(orjson.dumps(note | {"id": f"{note['id']}-{copy}"}) + b"\n")
    megabytes = copies * sum(len(note["text"].encode()) for note in notes) / 1e6
    print(f"\n| `augment`, {megabytes:.0f} MB of notes | Time | CPU | MB a second | Peak MB |\n|---|--:|--:|--:|--:|")
    for method in ["synonyms", "siblings"]:
        run = measure([ICDLAB, "augment", method, "--corpus", corpus, "--out", work / "new.jsonl"])
        print(
            f"| `{method}` | {run.seconds:.2f} s | {run.cpu_seconds:.2f} s "
            f"| {megabytes / run.seconds:.0f} | {run.peak_mb:.0f} |"
        )


def main() -> None:
    notes = [orjson.loads(line) for line in (CORPORA / "codiesp-en-dev.jsonl").read_bytes().splitlines()]
    parts = {"sample": time_sample, "augment": time_augment}
    for name in sys.argv[1:] or parts:
        parts[name](work_folder("sample"), notes)


if __name__ == "__main__":
    main()
