"""Time the probe beside scikit-learn on CodiEsp, and by itself on a large corpus.

usage: run [peer | scale [NOTES]]
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from measure import Measurement, measure
from probe_inputs import write_corpus

HERE = Path(__file__).resolve().parent
CORPORA = HERE.parents[2] / "shared" / "corpora"
ICDLAB = os.environ.get("ICDLAB", "icdlab")
LABELS = 8000


def probe(train: Path, notes: Path, out: Path, repeats: int) -> Measurement:
    command = [ICDLAB, "code", "--coder", "probe", "--kind", "diagnosis"]
    return measure([*command, "--fit", train, "--notes", notes, "--out", out], repeats)


def micro_f1(gold: Path, pred: Path) -> float:
    scores = measure([ICDLAB, "eval", "--gold", gold, "--pred", pred, "--kind", "diagnosis", "--json"])
    return float(json.loads(scores.stdout)["flat"]["micro"]["f1"])


def beside_peer(work: Path) -> None:
    train, dev, out = CORPORA / "codiesp-en-train.jsonl", CORPORA / "codiesp-en-dev.jsonl", work / "pred.jsonl"
    if not train.exists():
        print(f"The comparison with scikit-learn is skipped: it needs CodiEsp in {CORPORA}.\n")
        return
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


def at_scale(work: Path, notes: int) -> None:
    train, test, out = work / f"train{notes}.jsonl", work / f"test{notes}.jsonl", work / "pred.jsonl"
    if not test.exists():
        write_corpus(train, test, notes, LABELS)
    ours = probe(train, test, out, repeats=1)
    print("| Notes | Labels | File MB | CPU s | Wall s | Peak MB | Micro-F1 |\n|--:|--:|--:|--:|--:|--:|--:|")
    print(
        f"| {notes:,} | {LABELS:,} | {train.stat().st_size / 1e6:,.0f} | {ours.cpu_seconds:.1f} "
        f"| {ours.seconds:.1f} | {ours.peak_mb:,.0f} | {micro_f1(test, out):.3f} |"
    )


def main(part: str = "", notes: str = "100000") -> None:
    if part not in ("", "peer", "scale"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(os.environ.get("BENCH_WORK", scratch)) / "probe"
        work.mkdir(parents=True, exist_ok=True)
        if part != "scale":
            beside_peer(work)
        if part != "peer":
            at_scale(work, int(notes))


if __name__ == "__main__":
    main(*sys.argv[1:])
