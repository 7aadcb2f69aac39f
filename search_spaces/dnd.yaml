description: DND (Kim et al. 2022) for short runs, without generated variants
method:
  kind: dnd
  pool: [cutoff, adversarial, noise, eda]
  update_interval: {choice: [1, 2, 5], default: 1}
  similarity_weight: {log_uniform: [0.1, 2.0], default: 1.0}
  reweight: {choice: [true, false], default: false}
  # The paper's 1e-3 suits thousands of updates. In a run of some 50 steps it moves nothing.
  policy_rate: {log_uniform: [1e-3, 0.3], default: 0.1}
  # At the paper's 1, this loss drowns the task's in so short a run, and costs points.
  similarity_loss_weight: 0.1
start:
  - {}
  - {reweight: true, similarity_weight: 0.5}
