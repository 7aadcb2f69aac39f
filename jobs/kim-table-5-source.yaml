description: Learns the policy that kim-table-5 transfers, and publishes it as kim-news20@best-dnd.
name: kim-news20
dataset: news20
validation_rows: 0.1
model: FacebookAI/roberta-base
recipe: kim-2022
protections: false
editor: textaugment
metric: accuracy
space: dnd-paper
trials: 32
