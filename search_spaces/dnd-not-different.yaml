description: DND's ablation that rewards similarity alone
method:
  kind: dnd
  pool: [cutoff, adversarial, noise, eda, masked_lm, back_translation]
  update_interval: {choice: [1, 5, 10, 100], default: 5}
  policy_rate: 1e-3
  difficulty_weight: 0
  reweight: false
