description: Table 1 of Choi et al. 2024, at its protocol. It takes days on one GPU.
recipe: choi-2024
validation_rows: 0.2  # Of the whole training set, as in the released code: 1,088 labels for TREC.
protections: false
editor: textaugment
metric: accuracy
datasets: [sst2, sst5, cola, subj, trec, mr, cr, pc]
sizes: [100, 500]
models: [google-bert/bert-base-cased, microsoft/deberta-v3-base]
seeds: [0, 1, 2, 3, 4]
arms:
  none: none
  EDA: eda
  AEDA: aeda
  softEDA: soft-eda
  # `control` adds the row that the paper lacks: no augmentation at the winner's number of steps.
  searched: {space: soft-autoaugment, search: true, searcher: hyperopt, trials: 100, control: true}
  searched without smoothing: {space: soft-autoaugment-no-smoothing, search: true, searcher: hyperopt, trials: 100}
