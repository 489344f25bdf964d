# The lexical coder of Williamson (2024) on MIMIC-III: seven variants on each of three label sets.
# It calls no model. Make its inputs first:
#
#   icdlab import mimic3 --dir mimiciii/1.4 --splits caml-mimic/mimicdata/mimic3 --out full.jsonl
#   icdlab import mimic3 --dir mimiciii/1.4 --splits caml-mimic/mimicdata/mimic3 --label-set top-50 --out top50.jsonl
#   icdlab import mimic3 --dir mimiciii/1.4 --splits KEPT_FOLDER_OF_50l_FILES --out rare50.jsonl
#
# A corpus serves as the list of its own labels.

icd: 9
stages: [code]

code:
  coder: lexical
  split: test
  lexical:
    preset: williamson
    # AUC needs the scores under the threshold too.
    all_scores: true
    # The thesis took word variants from the UMLS. Without them the preset is approximate.
    # terms: lvg-output.txt

coders:
  - {name: Full section max, notes: full.jsonl, labels: full.jsonl, lexical: {scope: section, combine: max}}
  - {name: Full section mean, notes: full.jsonl, labels: full.jsonl, lexical: {scope: section, combine: mean}}
  - {name: Full section sum, notes: full.jsonl, labels: full.jsonl, lexical: {scope: section, combine: sum}}
  - {name: Full sentence max, notes: full.jsonl, labels: full.jsonl, lexical: {scope: sentence, combine: max}}
  - {name: Full sentence mean, notes: full.jsonl, labels: full.jsonl, lexical: {scope: sentence, combine: mean}}
  - {name: Full sentence sum, notes: full.jsonl, labels: full.jsonl, lexical: {scope: sentence, combine: sum}}
  - {name: Full note, notes: full.jsonl, labels: full.jsonl, lexical: {scope: note}}

  - {name: Top-50 section max, notes: top50.jsonl, labels: top50.jsonl, lexical: {scope: section, combine: max}}
  - {name: Top-50 section mean, notes: top50.jsonl, labels: top50.jsonl, lexical: {scope: section, combine: mean}}
  - {name: Top-50 section sum, notes: top50.jsonl, labels: top50.jsonl, lexical: {scope: section, combine: sum}}
  - {name: Top-50 sentence max, notes: top50.jsonl, labels: top50.jsonl, lexical: {scope: sentence, combine: max}}
  - {name: Top-50 sentence mean, notes: top50.jsonl, labels: top50.jsonl, lexical: {scope: sentence, combine: mean}}
  - {name: Top-50 sentence sum, notes: top50.jsonl, labels: top50.jsonl, lexical: {scope: sentence, combine: sum}}
  - {name: Top-50 note, notes: top50.jsonl, labels: top50.jsonl, lexical: {scope: note}}

  - {name: Rare-50 section max, notes: rare50.jsonl, labels: rare50.jsonl, lexical: {scope: section, combine: max}}
  - {name: Rare-50 section mean, notes: rare50.jsonl, labels: rare50.jsonl, lexical: {scope: section, combine: mean}}
  - {name: Rare-50 section sum, notes: rare50.jsonl, labels: rare50.jsonl, lexical: {scope: section, combine: sum}}
  - {name: Rare-50 sentence max, notes: rare50.jsonl, labels: rare50.jsonl, lexical: {scope: sentence, combine: max}}
  - {name: Rare-50 sentence mean, notes: rare50.jsonl, labels: rare50.jsonl, lexical: {scope: sentence, combine: mean}}
  - {name: Rare-50 sentence sum, notes: rare50.jsonl, labels: rare50.jsonl, lexical: {scope: sentence, combine: sum}}
  - {name: Rare-50 note, notes: rare50.jsonl, labels: rare50.jsonl, lexical: {scope: note}}
