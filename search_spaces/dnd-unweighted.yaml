description: DND's ablation without sample weights
method:
  kind: dnd
  pool: [cutoff, adversarial, noise, eda, masked_lm, back_translation]
  update_interval: {choice: [1, 5, 10, 100], default: 5}
  policy_rate: 1e-3
  similarity_weight: {choice: [0.1, 0.5, 1.0, 2.0], default: 0.5}
  reweight: false
