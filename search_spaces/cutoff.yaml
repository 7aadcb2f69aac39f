description: Cutoff, with one span of each text blanked out
method:
  kind: perturbation
  operation: cutoff
  magnitude: {choice: [0.1, 0.2, 0.3], default: 0.1}  # The share of tokens.
