description: BERT-aug, one copy of each row with words replaced by a masked language model
method:
  kind: soft-eda
  operations:
    masked_lm:
      magnitude: {choice: [0.15, 0.3, 0.45], default: 0.15}
