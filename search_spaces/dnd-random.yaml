description: DND's ablation whose policy stays uniform
method:
  kind: dnd
  mode: frozen
  pool: [cutoff, adversarial, noise, eda, masked_lm, back_translation]
  reweight: false
