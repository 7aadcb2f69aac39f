description: Soft-label AutoAugment's ablation without label smoothing
method:
  kind: soft-eda
  probability: {uniform: [0.0, 0.5], default: 0.5}
  copies: {integer: [1, 4], default: 2}
  operations:
    synonym:
      weight: {uniform: [0.0, 0.5], default: 0.25}
      magnitude: {uniform: [0.0, 0.5], default: 0.1}
    insert:
      weight: {uniform: [0.0, 0.5], default: 0.25}
      magnitude: {uniform: [0.0, 0.5], default: 0.1}
    swap:
      weight: {uniform: [0.0, 0.5], default: 0.25}
      magnitude: {uniform: [0.0, 0.5], default: 0.1}
    delete:
      weight: {uniform: [0.0, 0.5], default: 0.25}
      magnitude: {uniform: [0.0, 0.5], default: 0.1}
