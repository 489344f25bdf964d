"""The label sets of Falis (2025), sections 5.3.1 and 5.3.2, in Python. Arguments: CORPUS OUT."""

import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

import orjson

MIN_COUNT = 100
Seed = tuple[str, list[str]]


def choose_targets(counts: Counter[str], dev: set[str], test: set[str]) -> list[str]:
    zero_shot = test - dev - counts.keys()
    members: dict[str, list[str]] = defaultdict(list)
    for code in sorted(counts.keys() | zero_shot):
        members[code[:3]].append(code)
    families = [
        codes
        for codes in members.values()
        if any(1 <= counts[code] <= 5 and code in dev and code in test for code in codes)
        and any(counts[code] > 100 for code in codes)
        and any(code in zero_shot for code in codes)
    ]
    return [code for codes in families for code in codes if counts[code] < MIN_COUNT]


def main(corpus: Path, out: Path) -> None:
    train: list[Seed] = []
    counts: Counter[str] = Counter()
    held_out: dict[str, set[str]] = {"dev": set(), "test": set()}
    with corpus.open("rb") as lines:
        for line in lines:
            record = orjson.loads(line)
            if record["split"] == "train":
                train.append((record["id"], record["codes"]))
                counts.update(record["codes"])
            else:
                held_out[record["split"]].update(record["codes"])

    targets = choose_targets(counts, held_out["dev"], held_out["test"])
    is_target = set(targets)
    families = {code[:3] for code in targets}
    carriers: dict[str, list[Seed]] = {code: [] for code in counts if code[:3] in families}
    for seed in train:
        for code in seed[1]:
            if code in carriers:
                carriers[code].append(seed)

    rng = random.Random(1)
    with out.open("wb") as sets:
        for target in targets:
            # The peer has no titles, so a final 9 stands for "unspecified".
            donors = [target] if counts[target] else [code for code in carriers if code[:3] == target[:3]]
            donors.sort(key=lambda code: not code.endswith("9"))
            sources = [(donor, seed) for donor in donors for seed in carriers[donor][:MIN_COUNT]]
            for turn in range(MIN_COUNT - counts[target]):
                donor, (source, codes) = sources[turn % len(sources)]
                labels = [target if code == donor else code for code in codes]
                if turn >= len(sources):
                    others = [code for code in labels if code not in is_target]
                    dropped = rng.sample(others, min(len(others), rng.randint(0, 5)))
                    labels = [code for code in labels if code not in dropped]
                label_set = {
                    "id": f"{target}-{turn}",
                    "codes": labels,
                    "targets": [code for code in labels if code in is_target],
                    "source": source,
                    "unique": turn < len(sources),
                }
                sets.write(orjson.dumps(label_set) + b"\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
