description: R3F, a symmetric KL loss between clean and noisy word embeddings
method:
  kind: perturbation
  operation: noise
  magnitude: 1e-5
  loss: consistency
