description: >-
  Table 3 of Kim et al. 2022, scored on GLUE's development sets. Choices are made on a tenth of the training
  rows, so that those sets choose nothing. QQP's F1 is the mean over both classes.
protections: false
editor: textaugment
validation_rows: 0.1
datasets:
  - dataset: rte
    metric: accuracy
    recipe: &rte
      epochs: 20
      patience: 20
      batch_size: 8
      learning_rate: 1e-5
      schedule: constant
      warmup: 0
      clip: null
      equal_steps: false
      fresh_edits: false
      pooling: first
      head: pooler
      train_embeddings: true
  - {dataset: mrpc, metric: accuracy, recipe: &small {<<: *rte, batch_size: 16}}
  - {dataset: stsb, metric: pearson, metrics: [pearson, spearman], recipe: *small}
  - {dataset: cola, metric: matthews, max_length: 64, recipe: *small}
  - {dataset: glue-sst2, metric: accuracy, recipe: &large {<<: *small, epochs: 10}}
  - {dataset: qnli, metric: accuracy, recipe: *large}
  - {dataset: qqp, metric: accuracy, metrics: [accuracy, macro-f1], recipe: *large}
  - {dataset: mnli, metric: accuracy, recipe: *large}
  - {dataset: mnli-mismatched, metric: accuracy, recipe: *large}
models: [FacebookAI/roberta-base]
seeds: [0, 1, 2]
arms:
  Vanilla: none
  EDA: {space: eda, search: true}
  Adversarial: {space: adversarial, search: true}
  BERT-aug: {space: bert-aug, search: true}
  Cutoff: {space: cutoff, search: true}
  R3F: {space: r3f, search: true}
  MixUp: {space: mixup, search: true}
  Back-trans: {space: back-translation, search: true}
  Back&Adv: {space: back-adv, search: true}
  DND: {space: dnd-paper, search: true, trials: 32}
