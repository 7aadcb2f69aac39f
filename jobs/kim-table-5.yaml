description: Table 5 of Kim et al. 2022, which replays one learned policy elsewhere. Run kim-table-5-source first.
recipe: kim-2022
protections: false
editor: textaugment
metric: accuracy
datasets:
  - {dataset: data/review50, title: review50, validation_rows: 0.1, model: FacebookAI/roberta-base}  # Bring it.
  - {dataset: clinc150, validation_rows: 3000, model: FacebookAI/roberta-base}
  - {dataset: news20, validation_rows: 0.1, model: google-bert/bert-base-uncased}
  - {dataset: news20, validation_rows: 0.1, model: albert/albert-base-v2}
seeds: [0, 1, 2]
arms:
  Vanilla: none
  # The paper's Fixed is the best baseline of each data set in Table 1, which is one of these.
  Fixed (Cutoff): {space: dnd-fixed, search: true}
  Fixed (Back&Adv): {space: back-adv, search: true}
  Random: dnd-random
  Transfer: {policy: kim-news20@best-dnd, dnd_mode: replay}
