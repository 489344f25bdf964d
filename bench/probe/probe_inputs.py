"""A made-up corpus with the size and skew of MIMIC's discharge summaries."""

import json
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np

WORDS_A_NOTE, CODES_A_NOTE, VOCABULARY, CUES_A_CODE = 1500, 16, 200_000, 3


def zipf_table(size: int, shift: int, slots: int) -> Any:
    """Return numbers under size, each as often as Zipf's law has it, to draw from at random."""
    weights = 1 / (np.arange(size) + shift)
    return np.searchsorted(np.cumsum(weights / weights.sum()), (np.arange(slots) + 0.5) / slots)


def write_corpus(train: Path, test: Path, notes: int, labels: int) -> None:
    """Write notes of random words, in which four codes in five leave one of their cue words."""
    rng = np.random.default_rng(1)
    letters = np.array(list(ascii_lowercase))
    lengths = 3 + np.log10(np.arange(VOCABULARY) + 1) * 1.3
    words = np.array(["".join(rng.choice(letters, int(n))) for n in lengths], dtype=object)
    codes = [f"{ascii_uppercase[i % 20]}{i // 20 % 100:02d}.{i // 2000}" for i in range(labels)]
    # A common code's cues are common words, which other notes hold by chance.
    cues = 1000 + 5 * np.arange(labels)[:, None] + rng.integers(0, 3000, (labels, CUES_A_CODE))
    word_table, code_table = zipf_table(VOCABULARY, 3, 1 << 23), zipf_table(labels, 5, 1 << 20)
    for path, count in [(train, notes), (test, 1000)]:
        with path.open("w") as out:
            for i in range(count):
                drawn = code_table[rng.integers(0, len(code_table), CODES_A_NOTE)]
                drawn[0] = i % labels  # so that every label occurs
                text = word_table[rng.integers(0, len(word_table), WORDS_A_NOTE)]
                told = drawn[rng.random(CODES_A_NOTE) < 0.8]
                text[: len(told)] = cues[told, rng.integers(0, CUES_A_CODE, len(told))]
                record = {"id": f"{path.stem}{i}", "text": " ".join(words[text]), "codes": [codes[c] for c in drawn]}
                out.write(json.dumps(record) + "\n")
