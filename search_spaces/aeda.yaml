description: AEDA, one copy of each row with punctuation marks inserted
method:
  kind: soft-eda
  operations:
    aeda: {magnitude: 0.1}
