description: Choi et al. 2024 on its eight sets with MiniLM and a short search, with the control that it lacks.
recipe: choi-2024
protections: false
editor: textaugment
metric: accuracy
datasets: [sst2, sst5, cola, subj, trec, mr, cr, pc]
sizes: [100]
models: [sentence-transformers/all-MiniLM-L6-v2]
seeds: [0, 1]
arms:
  none: none
  EDA: eda
  AEDA: aeda
  softEDA: soft-eda
  searched: {space: soft-autoaugment, search: true, searcher: hyperopt, trials: 8, control: true, confirmation_seeds: 2}
  searched without smoothing: {space: soft-autoaugment-no-smoothing, search: true, searcher: hyperopt, trials: 8}
