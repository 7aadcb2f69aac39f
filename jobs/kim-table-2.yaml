description: Table 2 of Kim et al. 2022. Long-tailed classes, resampled so that rare ones are augmented more.
recipe: kim-2022
sampling: long-tail
protections: false
editor: textaugment
metric: balanced-accuracy
metrics: [balanced-accuracy, geometric-mean]
datasets:
  - {dataset: sst2, largest_class: 1000, validation_rows: 872}
  - {dataset: news20, largest_class: 400, validation_rows: 0.1}
  - {dataset: data/review50, title: review50, largest_class: 400, validation_rows: 0.1}  # Bring it yourself.
sizes: [{imbalance: 100}, {imbalance: 20}]
models: [FacebookAI/roberta-base]
seeds: [0, 1, 2]
arms:
  Vanilla: {space: none, sampling: shuffled}
  Re-sample: none
  EDA: {space: eda, search: true}
  Adversarial: {space: adversarial, search: true}
  BERT-aug: {space: bert-aug, search: true}
  Cutoff: {space: cutoff, search: true}
  R3F: {space: r3f, search: true}
  MixUp: {space: mixup, search: true}
  Back-trans: {space: back-translation, search: true}
  Back&Adv: {space: back-adv, search: true}
  DND: {space: dnd-paper, search: true, trials: 32}
