description: Joins a raced space where the data has unlabelled texts.
method:
  kind: soft-eda
  unlabeled:
    share: {uniform: [0.6, 1.0], default: 1.0}
    weight: {log_uniform: [4.0, 16.0], default: 8.0}
    temperature: {uniform: [0.4, 1.0], default: 0.7}
