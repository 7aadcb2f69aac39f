description: Joins a raced space where the data has extra rows.
method:
  kind: soft-eda
  extra_rows:
    share: {uniform: [0.5, 1.0], default: 1.0}
    weight: {log_uniform: [0.25, 8.0], default: 2.0}
    smoothing: {uniform: [0.0, 0.3], default: 0.0}
