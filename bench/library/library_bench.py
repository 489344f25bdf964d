"""Run the Go benchmarks that have three sizes, and print them as one table."""

import re
import subprocess

from harness import ROOT, header, row

SIZES = ["small", "usual", "tenfold"]
RESULT = re.compile(r"Benchmark(\S+)/(small|usual|tenfold)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op.*?(\d+) B/op")


def main() -> None:
    command = ["go", "test", "-p=1", "-run=^$", "-bench=.", "-benchtime=0.5s", "./..."]
    output = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    results: dict[str, dict[str, tuple[float, int]]] = {}
    package = ""
    for line in output.splitlines():
        if line.startswith("pkg: "):
            package = line.rpartition("/")[2]
        elif match := RESULT.match(line):
            results.setdefault(f"`{package}`: {match[1]}", {})[match[2]] = float(match[3]) / 1e6, int(match[4])
    header("Benchmark", *[f"{size.capitalize()}, ms" for size in SIZES], "Tenfold, MB allocated", "Growth")
    for name, by_size in results.items():
        small, usual, tenfold = (by_size[size][0] for size in SIZES)
        allocated = by_size["tenfold"][1] / 1e6
        row(name, f"{small:,.2f}", f"{usual:,.1f}", f"{tenfold:,.0f}", f"{allocated:,.0f}", f"{tenfold / usual:.1f}")


if __name__ == "__main__":
    main()
