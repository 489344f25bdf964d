"""Write made-up files in the shape of MIMIC-IV 2.2."""

import random
import shutil
import string
from itertools import accumulate
from pathlib import Path

from zlib_ng import gzip_ng

ADMISSIONS = 430_852
NOTES = 331_793
DIAGNOSES_PER_ADMISSION = 12  # with the procedures, six million rows
ICD10_SHARE = 0.37
LINES_PER_NOTE = 160  # about 10 KB


def zipf(n: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, n + 1)))


def note_lines(rng: random.Random) -> list[str]:
    """Return CSV-quoted lines that gzip shrinks about threefold, as it does clinical text."""
    words = ["".join(rng.choices("eeettaaooiinnsshrdlcumpg", k=rng.randint(2, 10))) for _ in range(8_000)]
    words[3:9] = ["___", "mg,", "daily.", "98.6", "History:", "120/80"]
    words[400] = '""stable""'
    weights = zipf(len(words))
    return [" ".join(rng.choices(words, cum_weights=weights, k=rng.randint(5, 14))) for _ in range(40_000)]


def codes(rng: random.Random) -> dict[tuple[str, int], list[str]]:
    """Return undotted codes by table and revision."""

    def digits(low: int, high: int) -> str:
        return "".join(rng.choices(string.digits, k=rng.randint(low, high)))

    return {
        ("diagnoses", 9): [digits(3, 5) for _ in range(9_000)],
        ("diagnoses", 10): [rng.choice("ABCDEFGIJKMNRZ") + digits(2, 5) for _ in range(17_000)],
        ("procedures", 9): [digits(3, 4) for _ in range(2_500)],
        ("procedures", 10): ["0" + "".join(rng.choices("0123456789BCDFGHJZ", k=5)) + "Z" for _ in range(10_000)],
    }


def write_mimic(folder: Path, scale: float) -> None:
    rng = random.Random(1)
    admissions = [
        (10_000_000 + i * 5 // 12, hadm_id, 10 if rng.random() < ICD10_SHARE else 9)
        for i, hadm_id in enumerate(rng.sample(range(20_000_000, 30_000_000), round(ADMISSIONS * scale)))
    ]
    (folder / "hosp").mkdir(parents=True, exist_ok=True)
    (folder / "note").mkdir(exist_ok=True)
    vocabulary = codes(rng)
    weights = {key: zipf(len(values)) for key, values in vocabulary.items()}
    for table, least, most in [("diagnoses", 1, 2 * DIAGNOSES_PER_ADMISSION - 1), ("procedures", 0, 4)]:
        column, date = ("chartdate,", "2150-01-05,") if table == "procedures" else ("", "")
        with gzip_ng.open(folder / "hosp" / f"{table}_icd.csv.gz", "wb", 6) as out:
            out.write(f"subject_id,hadm_id,seq_num,{column}icd_code,icd_version\n".encode())
            for patient, hadm_id, version in admissions:
                key = table, version
                drawn = rng.choices(vocabulary[key], cum_weights=weights[key], k=rng.randint(least, most))
                rows = (f"{patient},{hadm_id},{n},{date}{code},{version}\n" for n, code in enumerate(drawn, 1))
                out.write("".join(rows).encode())
    lines = note_lines(rng)
    with gzip_ng.open(folder / "note" / "discharge.csv.gz", "wb", 6) as out:
        out.write(b"note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text\n")
        for i in sorted(rng.sample(range(len(admissions)), round(NOTES * scale))):
            patient, hadm_id, _ = admissions[i]
            text = "\n".join(rng.choices(lines, k=rng.randint(LINES_PER_NOTE // 2, LINES_PER_NOTE * 3 // 2)))
            times = "2150-01-05 00:00:00,2150-01-05 14:02:00"
            out.write(f'{patient}-DS-{i},{patient},{hadm_id},DS,{i % 30},{times},"{text}"\n'.encode())


def write_unpacked(packed: Path, folder: Path) -> None:
    for path in packed.glob("*/*.csv.gz"):
        target = folder / path.relative_to(packed).with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        with gzip_ng.open(path) as source, target.open("wb") as out:
            shutil.copyfileobj(source, out)
