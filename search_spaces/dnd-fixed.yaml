description: DND's ablation that always applies Cutoff
method:
  kind: dnd
  mode: frozen
  pool: [cutoff]
  reweight: false
  trajectory:
    - progress: 0
      sub_policies:
        - - probabilities: {cutoff: 1}
            magnitudes:
              cutoff: {choice: [0.1, 0.2, 0.3], default: 0.1}
            gate: 1
