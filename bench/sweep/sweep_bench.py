"""Time every command at three sizes. Arguments, if any, are other sizes in records."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from fake_endpoint import fake_endpoint
from harness import CORPORA, ICDLAB, header, row, work_folder
from measure import Measurement, measure
from sweep_inputs import fake_reply, fill_sheet, write_corpus

SIZES = [100, 5_000, 50_000]

EXPERIMENT = """
corpus: corpus.jsonl
sets: sets.jsonl
generate: {attempts: 1, keep_unsupported: true}
code: {split: dev}
coders: [{coder: direct}, {coder: lexical}]
"""


def commands(records: int, url: str) -> Iterator[tuple[str, str]]:
    """Yield each job's name and command line. A job may read what earlier ones wrote."""
    model = f"--base-url {url} --model fake"
    sampling = f"--corpus corpus.jsonl --max-families 0 --max-sets {records // 5}"
    code = "code --notes corpus.jsonl --split train"
    scored = "--gold corpus.jsonl --split train"
    generate = f"generate --sets sets.jsonl --out notes.jsonl --attempts 1 --keep-unsupported {model}"

    yield "import table", "import table corpus.csv --out imported.jsonl"
    yield "stats", "stats corpus.jsonl"
    yield "sample", f"sample {sampling} --out sets.jsonl"
    yield "generate --dry-run", f"{generate} --dry-run"
    yield "generate", generate
    yield "generate --offline", f"{generate} --offline"
    yield "audit", "audit --notes corpus.jsonl --out audited.jsonl"
    for method in ["synonyms", "siblings"]:
        yield f"augment {method}", f"augment {method} --corpus corpus.jsonl --out augmented.jsonl"
    yield "augment titles", "augment titles --sets sets.jsonl --out augmented.jsonl"
    yield "augment oversample", f"augment oversample {sampling} --out augmented.jsonl"
    for form, out in [
        ("jsonl", "all.jsonl"),
        ("csv", "all.csv"),
        ("parquet", "all.parquet"),
        ("caml", "c"),
        ("edin", "e"),
    ]:
        yield f"export --format {form}", f"export --format {form} corpus.jsonl --synthetic notes.jsonl --out {out}"
    yield "code --coder lexical", f"{code} --coder lexical --out lexical.jsonl"
    dev = "code --notes corpus.jsonl --split dev --out dev.jsonl"
    yield "code --coder lexical --fit", f"{dev} --coder lexical --fit corpus.jsonl"
    yield "code --coder probe --fit", f"{dev} --coder probe --fit corpus.jsonl"
    yield "code --coder direct", f"{code} --coder direct --out direct.jsonl {model}"
    for coder in ["retrieve", "verify", "tree"]:
        yield f"code --coder {coder}", f"{dev} --coder {coder} {model}"
    yield "eval", f"eval {scored} --pred lexical.jsonl"
    yield "eval --ci", f"eval {scored} --pred lexical.jsonl --ci"
    yield "compare", f"compare {scored} direct.jsonl lexical.jsonl"
    yield "report", f"report {scored} --pred lexical.jsonl --out report.html"
    yield "gain", "gain --train corpus.jsonl --test corpus.jsonl --add notes=notes.jsonl"
    yield (
        "review new",
        f"review new --notes notes.jsonl --corpus corpus.jsonl --pairs {records // 200 + 2} --out review",
    )
    for rater in ["first", "second"]:
        fill_sheet(Path("review/sheet.csv"), Path(f"{rater}.csv"))
    yield "review score", "review score review first.csv second.csv"
    yield "cache stats", "cache stats"
    yield "cache verify", "cache verify"
    yield "cache export", "cache export --out replies.jsonl"
    yield "cache import", "cache import replies.jsonl --cache second.db"
    yield "run", f"run experiment.yaml --out run --cache run.db {model}"
    yield "run --offline", f"run experiment.yaml --out replay --cache run.db {model} --offline"


def fixed_commands(url: str) -> Iterator[tuple[str, str]]:
    """Yield the jobs whose input has no size."""
    official = shlex.quote(str(CORPORA.parent / "icd" / "official" / "icd10cm_order_2026.excerpt.txt"))
    for line in ["--help", "init --out -", "demo", "prompts", "codes show E11.9", "codes map E11.9"]:
        yield line, line
    yield "codes search", "codes search heart attack"
    yield "codes import --with-embedded", f"codes import {official} --with-embedded --out tables"
    yield "parse", "parse reply.txt"
    yield "doctor", f"doctor --base-url {url} --model fake"


def time_all(name: str, jobs: Iterator[tuple[str, str]], records: int = 0) -> dict[str, Measurement]:
    folder = work_folder(f"sweep/{name}")
    try:
        with chdir(folder):
            write_corpus(folder, records)
            Path("experiment.yaml").write_text(EXPERIMENT)
            Path("reply.txt").write_text(fake_reply())
            return {job: measure([ICDLAB, *shlex.split(line)]) for job, line in jobs}
    finally:
        shutil.rmtree(folder)


def cells(m: Measurement) -> list[str]:
    return [f"{m.seconds:.2f}", f"{m.peak_mb:.0f}"]


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or SIZES
    with fake_endpoint(f"-reply={fake_reply()}") as endpoint:
        header("Command", "Seconds", "MB")
        for job, m in time_all("fixed", fixed_commands(endpoint.url)).items():
            row(f"`{job}`", *cells(m))
        columns = [time_all(str(size), commands(size, endpoint.url), size) for size in sizes]
    header("Command", *[title for size in sizes for title in (f"{size:,}, s", "MB")], "CPU growth")
    for job in columns[0]:
        runs = [column[job] for column in columns]
        growth = runs[-1].cpu_seconds / max(runs[-2:][0].cpu_seconds, 0.01)
        row(f"`{job}`", *[cell for m in runs for cell in cells(m)], f"{growth:.1f}")


if __name__ == "__main__":
    main()
