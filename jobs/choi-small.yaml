description: Choi et al. 2024 on TREC with MiniLM and a short search, for a laptop.
recipe: choi-2024
protections: false
editor: textaugment
datasets: [trec]
sizes: [100]
models: [sentence-transformers/all-MiniLM-L6-v2]
seeds: [0, 1]
arms:
  none: none
  EDA: eda
  AEDA: aeda
  softEDA: soft-eda
  searched: {space: soft-autoaugment, search: true, searcher: hyperopt, trials: 8, control: true, confirmation_seeds: 2}
