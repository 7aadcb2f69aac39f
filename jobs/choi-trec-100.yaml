description: One cell of Table 1 in Choi et al. 2024, TREC at 100 rows with BERT-base, on a reduced budget.
recipe: choi-2024
validation_rows: 100
protections: false
editor: textaugment
metric: accuracy
datasets: [trec]
sizes: [100]
models: [google-bert/bert-base-cased]
seeds: [0]
arms:
  none: none
  EDA: eda
  # `control` adds the row that the paper lacks: no augmentation at the same number of steps.
  searched: {space: soft-autoaugment, search: true, searcher: hyperopt, trials: 3, control: true, confirmation_seeds: 2}
