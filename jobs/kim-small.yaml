description: DND and the baselines that need no generating model, on 5-shot TREC with MiniLM, for a laptop.
datasets: [trec]
sizes: [{shots: 5}]
models: [sentence-transformers/all-MiniLM-L6-v2]
seeds: [0, 1, 2]
recipe: {steps: 60, batch_size: 8, learning_rate: 1e-4, head_rate: 2e-3}
arms:
  Vanilla: none
  EDA: eda
  Adversarial: adversarial
  Cutoff: cutoff
  R3F: r3f
  MixUp: mixup
  DND: dnd
