# The experiment of Falis (2025), chapter 5, on MIMIC-IV with the split of Nguyen et al. (2023).
# Every setting is spelt out, so that later defaults don't change it.
# docs/guides/reproduce-mimic-iv.md goes through it.

icd: 10
seed: 1
corpus: mimic4.jsonl.zst
stages: [generate, code]

endpoint:
  # The thesis used gpt-3.5-turbo-0613 on Azure, with human review turned off.
  # Give your own endpoint here or with --base-url.
  # base_url: https://YOUR-RESOURCE.openai.azure.com/openai/v1
  model: gpt-3.5-turbo-0613
  # MIMIC goes to no host that you have not approved. Read PhysioNet's terms first.
  # allow_hosts: [YOUR-RESOURCE.openai.azure.com]

sample:
  preset: falis
  min_count: 100
  kind: all
  few_shot_max: 5
  common_over: 100
  min_candidates: 2
  zero_shot: 0
  max_dropped: 5
  companions: 4
  max_families: 10
  max_targets: 0
  max_sets: 0
  max_labels: 0
  # The thesis's draw was unseeded, so its 114 targets are named. It chose them with dev and test labels in view.
  targets: [
    E10.3299, E10.3519, E10.3531, E10.3599, E10.52,
    G43.009, G43.501, G43.919, G43.A0, G43.B0, G43.D0,
    H35.3110, H35.373,
    H81.21, H81.399, H81.8X3, H81.91, H81.92,
    S00.11XA, S00.531A, S00.532A, S00.81XD, S00.93XA,
    S02.0XXA, S02.113A, S02.119A, S02.31XA, S02.32XA, S02.3XXA, S02.401A, S02.402A, S02.40CA,
    S02.40DA, S02.40EA, S02.40FA, S02.411A, S02.412A, S02.413A, S02.5XXA, S02.601A, S02.609D,
    S02.611A, S02.61XA, S02.621A, S02.622A, S02.63XA, S02.652A, S02.66XA, S02.81XA, S02.82XA,
    S02.8XXA,
    S06.0X9A, S06.1X0D, S06.2X0A, S06.2X6A, S06.2X7A, S06.300A, S06.339A, S06.359A, S06.5X0D,
    S06.5X1A, S06.5X7A, S06.5X9D, S06.6X1A, S06.6X6A, S06.890A, S06.9X0S, S06.9X3A, S06.9X9A,
    T82.03XA, T82.09XA, T82.190A, T82.223A, T82.310A, T82.330A, T82.338A, T82.398D, T82.49XD,
    T82.594A, T82.6XXA, T82.856A, T82.857A, T82.867A, T82.868S,
    T84.020A, T84.023A, T84.032A, T84.033A, T84.052A, T84.226A, T84.296A, T84.51XA, T84.53XD,
    T84.59XA, T84.620D, T84.623A, T84.63XA, T84.7XXA, T84.89XA,
    T85.02XS, T85.43XA, T85.518A, T85.520A, T85.528A, T85.598A, T85.611A, T85.691A, T85.694A,
    T85.698A, T85.71XA, T85.72XA, T85.848A, T85.898A, T85.9XXA,
    ]

generate:
  prompt: plain
  words: 4000
  temperature: 0
  repeat_temperature: 0.1
  varied_temperature: 0.1
  examples: 0
  # The thesis asked once, and kept every note whatever it said.
  attempts: 1
  keep_unsupported: true
  drop_unsupported: false

code:
  coder: direct
  split: test
  limit: 0
  kind: diagnosis
  json_schema: false
  top_p: 0
  frequency_penalty: 0
  presence_penalty: 0

eval:
  kind: all
  cutoff: category
  resamples: 1000
