description: Soft-label AutoAugment, with the 12 dimensions of Choi et al. 2024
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
  original_smoothing: {uniform: [0.0, 0.5], default: 0.1}
  copy_smoothing: {uniform: [0.0, 0.5], default: 0.2}
