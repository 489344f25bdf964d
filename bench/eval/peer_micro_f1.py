"""Flat micro-F1 alone, in plain Python: peer_micro_f1.py GOLD PRED."""

import json
import sys

with open(sys.argv[2]) as lines:
    predicted = {record["id"]: record["codes"] for record in map(json.loads, lines)}
hits = total = 0
with open(sys.argv[1]) as lines:
    for record in map(json.loads, lines):
        gold, guess = set(record["codes"]), set(predicted.get(record["id"], ()))
        hits += len(gold & guess)
        total += len(gold) + len(guess)
print(json.dumps({"flat": {"micro": {"f1": 2 * hits / total}}}))
