"""Time the probe beside scikit-learn on CodiEsp, and by itself on large corpora. Arguments pick parts: peer, scale."""

import json
import os
import sys
from pathlib import Path

from harness import CORPORA, ICDLAB, header, row, work_folder
from measure import Measurement, measure
from probe_inputs import write_corpus

HERE = Path(__file__).resolve().parent
LABELS = 8000


def probe(train: Path, notes: Path, out: Path, repeats: int) -> Measurement:
    command = [ICDLAB, "code", "--coder", "probe", "--kind", "diagnosis"]
    return measure([*command, "--fit", train, "--notes", notes, "--out", out], repeats)


def micro_f1(gold: Path, pred: Path) -> float:
    scores = measure([ICDLAB, "eval", "--gold", gold, "--pred", pred, "--kind", "diagnosis", "--json"])
    return float(json.loads(scores.stdout)["flat"]["micro"]["f1"])


def beside_peer(work: Path) -> None:
    train, dev, out = CORPORA / "codiesp-en-train.jsonl", CORPORA / "codiesp-en-dev.jsonl", work / "pred.jsonl"
    os.environ["OMP_NUM_THREADS"] = "1"  # so that idle threads add nothing to the peer's CPU time
    peer: list[str | Path] = [sys.executable, HERE / "probe_peer.py"]
    tuned = json.loads(measure([*peer, "tune", train]).stdout)
    ours = probe(train, dev, out, repeats=3)
    print("| Coder | Micro-F1 | CPU s | Of which fitting | Fit against the probe | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    print(f"| probe | {micro_f1(dev, out):.3f} | {ours.cpu_seconds:.2f} | all counted | 1 | {ours.peak_mb:.0f} |")
    for penalty in ["l2", "l1"]:
        best = max((s for s in tuned if s["penalty"] == penalty), key=lambda s: s["f1"])
        theirs = measure([*peer, "code", train, dev, out, json.dumps(best)])
        fit = float(theirs.stdout)
        print(
            f"| scikit-learn, {penalty.upper()} penalty, C = {best['C']} | {micro_f1(dev, out):.3f} "
            f"| {theirs.cpu_seconds:.2f} | {fit:.2f} | {fit / ours.cpu_seconds:.1f}x | {theirs.peak_mb:.0f} |"
        )
    print()


def at_scale(work: Path) -> None:
    header("Notes", "Labels", "File MB", "Seconds", "CPU s", "Peak MB")
    for notes in (10_000, 100_000):
        train, test = work / "train.jsonl", work / "test.jsonl"
        write_corpus(train, test, notes, LABELS)
        m = probe(train, test, work / "pred.jsonl", repeats=1)
        size = f"{train.stat().st_size / 1e6:,.0f}"
        row(f"{notes:,}", f"{LABELS:,}", size, f"{m.seconds:.1f}", f"{m.cpu_seconds:.1f}", f"{m.peak_mb:,.0f}")
        train.unlink()


def main() -> None:
    parts = {"peer": beside_peer, "scale": at_scale}
    for name in sys.argv[1:] or parts:
        parts[name](work_folder("probe"))


if __name__ == "__main__":
    main()
