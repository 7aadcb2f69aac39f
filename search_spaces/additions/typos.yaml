description: Joins the default space under --robust-to typos.
method:
  kind: soft-eda
  operations:
    typo:
      weight: {uniform: [1.0, 8.0], default: 6.0}
      magnitude: {uniform: [0.1, 0.5], default: 0.3}
  unlabeled: {edited: 0.5}  # Where there are such texts, they are most of what a model reads.
