# A stock Hugging Face Trainer run: AutoModelForSequenceClassification with default TrainingArguments.
# Copy it and change the lines in which your own script differs.
epochs: 3
batch_size: 8
learning_rate: 5e-5
schedule: linear
warmup: 0
weight_decay: 0
clip: 1.0
pooling: first
head: pooler
train_embeddings: true
max_length: 512
precision: float32
