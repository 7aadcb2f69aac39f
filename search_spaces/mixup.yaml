description: MixUp of word embeddings and targets
method:
  kind: perturbation
  operation: mixup
  magnitude: {choice: [0.5, 1.0, 2.0], default: 1.0}  # Both parameters of the Beta distribution.
