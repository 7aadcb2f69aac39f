# Kim et al. 2022, section 4.1. All epochs run, and the best on validation is kept.
epochs: 15
equal_steps: false
fresh_edits: false
patience: 15
batch_size: 8
learning_rate: 1e-5
schedule: constant
warmup: 0
clip: null
pooling: first
head: pooler
train_embeddings: true
max_length: 128
