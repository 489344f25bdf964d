"""Time eval beside its peers and print a Markdown table. Arguments pick parts: sets, scale, feather, jsonl."""

import json
import sys
from pathlib import Path

from harness import ICDLAB, work_folder
from label_sets import scores_folder, sets_folder
from measure import Measurement, measure

HERE = Path(__file__).parent
WORK = work_folder("eval")


def ours(folder: Path, pred: str = "pred.jsonl", *flags: str) -> Measurement:
    return measure([ICDLAB, "eval", "--gold", folder / "gold.jsonl", "--pred", folder / pred, "--json", *flags], 3)


def peer(script: str, folder: Path, pred: str = "pred.jsonl", repeats: int = 1) -> Measurement:
    return measure([sys.executable, HERE / script, folder / "gold.jsonl", folder / pred], repeats)


def check(got: object, want: object, path: str = "") -> None:
    """Fail unless got has each of want's numbers. The peer breaks ties at rank k in its own way."""
    if isinstance(want, dict) and isinstance(got, dict):
        for key, value in want.items():
            check(got[key], value, f"{path}.{key}")
    elif abs(float(str(got)) - float(str(want))) > (1e-4 if "_at_" in path else 1e-9):
        sys.exit(f"{path}: icdlab gives {got}, the peer {want}")


def report(job: str, own: Measurement, name: str = "", other: Measurement | None = None) -> None:
    cells = [job, f"{own.seconds:.2f}", f"{own.peak_mb:.0f}", name, "", "", ""]
    if other:
        check(json.loads(own.stdout), json.loads(other.stdout))
        cells[4:] = [f"{other.seconds:.2f}", f"{other.peak_mb:.0f}", f"{other.seconds / own.seconds:.1f}"]
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parts = sys.argv[1:] or ["sets", "scale", "feather", "jsonl"]
    print("| Job | icdlab, s | MB | Peer | Peer, s | MB | Times as fast |\n|---|--:|--:|---|--:|--:|--:|")
    if "sets" in parts:
        for records, labels in ((3_372, 5_000), (122_000, 26_000)):
            folder = sets_folder(WORK, records, labels)
            other = peer("peer_micro_f1.py", folder, repeats=3)
            report(f"Every set metric, {records:,} × {labels:,}", ours(folder), "Python, micro-F1 alone", other)
    if "scale" in parts:
        for records in (20_000, 200_000):
            report(f"Every set metric, {records:,} × 26,000", ours(sets_folder(WORK, records, 26_000)))
        report("1,000 resamples, 20,000 × 26,000", ours(sets_folder(WORK, 20_000, 26_000), "pred.jsonl", "--ci"))
    for kind, name in (("feather", "Feather"), ("jsonl", "JSON Lines")):
        if kind in parts:
            folder = scores_folder(WORK, 3_372, 8_922)
            other = peer("peer_ranking.py", folder, f"pred.{kind}")
            report(f"Ranking, 3,372 × 8,922, {name}", ours(folder, f"pred.{kind}"), "scikit-learn", other)


if __name__ == "__main__":
    main()
