"""The ranking metrics in scikit-learn and NumPy: peer_ranking.py GOLD PRED."""

import json
import sys

import numpy as np
from pyarrow import feather  # type: ignore[import-untyped]
from sklearn.metrics import label_ranking_average_precision_score, roc_auc_score  # type: ignore[import-untyped]

if sys.argv[2].endswith(".feather"):
    table = feather.read_table(sys.argv[2]).drop_columns("id")
    codes = table.column_names
    scores = np.column_stack([column.to_numpy() for column in table.columns])
else:
    rows = []
    with open(sys.argv[2]) as lines:
        for record in map(json.loads, lines):
            rows.append(np.fromiter(record["scores"].values(), float))
    codes, scores = list(record["scores"]), np.vstack(rows)

position = {code: i for i, code in enumerate(codes)}
gold = np.zeros(scores.shape, dtype=bool)
with open(sys.argv[1]) as lines:
    for row, record in enumerate(map(json.loads, lines)):
        gold[row, [position[code] for code in record["codes"]]] = True

# compress keeps rows contiguous; scikit-learn would copy any other layout once for each label.
seen = gold.any(axis=0)
ranking = {
    "auc_micro": roc_auc_score(gold.ravel(), scores.ravel()),
    "auc_macro": roc_auc_score(gold.compress(seen, axis=1), scores.compress(seen, axis=1)),
    "mean_average_precision": label_ranking_average_precision_score(gold, scores),
}
hits, sizes = np.take_along_axis(gold, np.argsort(-scores)[:, :15], axis=1).cumsum(axis=1), gold.sum(axis=1)
for k in (5, 8, 15):
    depth = np.minimum(k, sizes)
    ranking[f"precision_at_{k}"] = (hits[:, k - 1] / k).mean()
    ranking[f"recall_at_{k}"] = (hits[:, k - 1] / sizes).mean()
    ranking[f"r_precision_at_{k}"] = (hits[np.arange(len(hits)), depth - 1] / depth).mean()
print(json.dumps({"ranking": ranking}))
