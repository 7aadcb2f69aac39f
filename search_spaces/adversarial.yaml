description: Adversarial training, one step up the gradient on the word embeddings
method:
  kind: perturbation
  operation: adversarial
  magnitude: {choice: [0.1, 0.2, 0.3], default: 0.1}  # The L2 norm for each token.
