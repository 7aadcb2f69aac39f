description: Table 4 of Kim et al. 2022, the ablations, without the Validation (LDM) column.
recipe: kim-2022
protections: false
editor: textaugment
metric: accuracy
datasets:
  - {dataset: news20, validation_rows: 0.1}
  - {dataset: data/review50, title: review50, validation_rows: 0.1}  # Bring it as train.csv and test.csv.
models: [FacebookAI/roberta-base]
seeds: [0, 1, 2]
arms:
  Vanilla: none
  # The paper's Fixed is the best baseline of each data set in Table 1, which is one of these.
  Fixed (Cutoff): {space: dnd-fixed, search: true}
  Fixed (Back&Adv): {space: back-adv, search: true}
  Random: dnd-random
  Difficult: {space: dnd-difficult, search: true, trials: 32}
  Not Different: {space: dnd-not-different, search: true, trials: 32}
  DND (no w): {space: dnd-unweighted, search: true, trials: 32}
  DND: {space: dnd-paper, search: true, trials: 32}
