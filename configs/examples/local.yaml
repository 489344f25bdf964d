# Generate notes and benchmark coders with a model on this machine.
# Paths start from this file's folder. Try it first with: icdlab run THIS_FILE --dry-run

icd: 10
seed: 1

# Labelled records. The train split seeds the label sets, and gives the frequency bands.
corpus: corpus.jsonl

endpoint:
  # llama.cpp or vLLM. Ollama is at http://127.0.0.1:11434/v1.
  base_url: http://127.0.0.1:8080/v1
  model: SmolLM2-1.7B-Instruct
  # As many as the server works on at once.
  concurrency: 4
  # A small model can run on without end.
  max_tokens: 600

sample:
  # Raise each rare code to this many training records.
  min_count: 8
  # These keep a first run short. Remove them for a real one.
  max_sets: 24
  max_labels: 6

generate:
  words: 200

code:
  # A split of the corpus. For another file, write notes: FILE.
  split: dev
  limit: 50
  kind: diagnosis

# Each takes what it leaves out from code. The first is the baseline of the comparison.
coders:
  - coder: direct
  - coder: verify
  - coder: lexical
