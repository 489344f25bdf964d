"""Seeded inputs shaped like MIMIC-IV: long-tailed labels, about 15 a record."""

import json
import random
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped]
from pyarrow import feather


def make_codes(count: int, rng: random.Random) -> list[str]:
    """Return codes with ICD-10's shapes, a third of them procedures, in random order."""
    diagnoses = [f"{letter}{n:02}" for letter in "ABCDEFGIJKLMNORSTZ" for n in range(100)]
    tables = ["0" + "".join(rng.choices("0123456789BCDFGHJ", k=2)) for _ in range(500)]
    codes: dict[str, None] = {}
    while len(codes) < count:
        if rng.random() < 1 / 3:
            codes[rng.choice(tables) + rng.choice("0123456789") + rng.choice("034") + rng.choice("DZ") + "Z"] = None
        else:
            digits = "".join(rng.choices("012389", k=rng.choice((1, 2, 2, 3, 3))))
            codes[f"{rng.choice(diagnoses)}.{digits}{rng.choice(('', 'A')) if len(digits) == 3 else ''}"] = None
    return list(codes)


def make_gold(folder: Path, records: int, labels: int) -> tuple[list[str], list[list[str]]]:
    rng = random.Random(1)
    codes = make_codes(labels, rng)
    weights = list(accumulate(1 / (rank + 10) for rank in range(labels)))
    sets = [list(dict.fromkeys(rng.choices(codes, cum_weights=weights, k=rng.randint(3, 28)))) for _ in range(records)]
    folder.mkdir(parents=True, exist_ok=True)
    write_sets(folder / "gold.jsonl", sets)
    return codes, sets


def write_sets(path: Path, sets: list[list[str]]) -> None:
    with path.open("w") as out:
        out.writelines(json.dumps({"id": str(20_000_000 + i), "codes": s}) + "\n" for i, s in enumerate(sets))


def sets_folder(work: Path, records: int, labels: int) -> Path:
    """Make gold.jsonl, and pred.jsonl with 55% of codes right and 20% siblings."""
    folder = work / f"sets-{records}x{labels}"
    if (folder / "done").exists():
        return folder
    codes, gold = make_gold(folder, records, labels)
    rng = random.Random(2)
    families: dict[str, list[str]] = {}
    for code in codes:
        families.setdefault(code[:3], []).append(code)

    def guess(code: str) -> str:
        lot = rng.random()
        return code if lot < 0.55 else rng.choice(families[code[:3]] if lot < 0.75 else rng.choice(gold))

    write_sets(folder / "pred.jsonl", [list(dict.fromkeys(map(guess, s))) for s in gold])
    (folder / "done").touch()
    return folder


def scores_folder(work: Path, records: int, labels: int) -> Path:
    """Make gold.jsonl, and a trained model's probabilities as pred.feather and pred.jsonl."""
    folder = work / f"scores-{records}x{labels}"
    if (folder / "done").exists():
        return folder
    codes, gold = make_gold(folder, records, labels)
    column = {code: i for i, code in enumerate(codes)}
    logits = np.random.default_rng(3).standard_normal((records, labels), dtype=np.float32) * 2 - 7
    for row, codes_of_row in enumerate(gold):
        logits[row, [column[code] for code in codes_of_row]] += 6
    scores = (1 / (1 + np.exp(-logits))).T.copy()
    ids = [str(20_000_000 + i) for i in range(records)]
    feather.write_feather(pa.table({"id": ids, **dict(zip(codes, scores, strict=True))}), folder / "pred.feather")
    template = '{"id":"%s","scores":{' + ",".join(f'"{code}":%.6f' for code in codes) + "}}\n"
    with (folder / "pred.jsonl").open("w") as out:
        out.writelines(template % (id_, *row.tolist()) for id_, row in zip(ids, scores.T, strict=True))
    (folder / "done").touch()
    return folder
