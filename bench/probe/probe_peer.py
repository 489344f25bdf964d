"""The peer: scikit-learn's TF-IDF and one-against-rest linear SVM.

    probe_peer.py tune TRAIN                 prints each setting with its threshold and F1, as JSON
    probe_peer.py code TRAIN NOTES OUT JSON  fits with one of those, writes predictions, prints the fit's CPU seconds

Settings and threshold are chosen on a held-out fifth of TRAIN, never on NOTES.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

Record = dict[str, Any]

# Balanced class weights and larger values of C score lower.
GRID: list[Record] = [
    {"penalty": penalty, "C": c} for penalty, values in [("l2", [1, 10]), ("l1", [1, 2, 3, 10])] for c in values
]


def read(path: str) -> list[Record]:
    with open(path, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


class Peer:
    def __init__(self, train: list[Record], settings: Record) -> None:
        self.words = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english")
        labels = MultiLabelBinarizer()
        svm = LinearSVC(penalty=settings["penalty"], C=settings["C"], random_state=1)
        self.model = OneVsRestClassifier(svm).fit(
            self.words.fit_transform(r["text"] for r in train), labels.fit_transform(r["diagnoses"] for r in train)
        )
        self.codes = labels.classes_

    def scores(self, notes: list[Record]) -> Any:
        return self.model.decision_function(self.words.transform(r["text"] for r in notes))


def tuned(train: list[Record], settings: Record) -> Record:
    """Add the threshold with the best micro-F1 on every fifth record, and that F1."""
    held = train[::5]
    peer = Peer([r for i, r in enumerate(train) if i % 5], settings)
    scores = peer.scores(held).ravel()
    gold = np.array([[code in r["diagnoses"] for code in peer.codes] for r in held]).ravel()
    order = np.argsort(-scores)
    f1 = 2 * np.cumsum(gold[order]) / (np.arange(1, len(order) + 1) + sum(len(r["diagnoses"]) for r in held))
    return settings | {"threshold": float(scores[order[f1.argmax()]]), "f1": float(f1.max())}


def code(train: list[Record], notes: list[Record], out: Path, settings: Record) -> float:
    start = time.process_time()
    peer = Peer(train, settings)
    seconds = time.process_time() - start
    chosen = peer.scores(notes) >= settings["threshold"]
    rows = ({"id": note["id"], "diagnoses": list(peer.codes[row])} for note, row in zip(notes, chosen, strict=True))
    out.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    match sys.argv[1:]:
        case ["tune", train_path]:
            records = read(train_path)
            print(json.dumps([tuned(records, settings) for settings in GRID]))
        case ["code", train_path, notes_path, out_path, chosen_settings]:
            print(code(read(train_path), read(notes_path), Path(out_path), json.loads(chosen_settings)))
        case _:
            sys.exit(__doc__)
