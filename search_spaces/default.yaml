description: The default for text. Soft-label EDA with AEDA and rows made from class names.
method:
  kind: soft-eda
  probability: {uniform: [0.1, 1.0], default: 0.7}
  copies: {integer: [1, 4], default: 2}
  operations:
    synonym:
      weight: {uniform: [0.0, 1.0], default: 0.5}
      magnitude: {uniform: [0.05, 0.4], default: 0.15}
    insert:
      weight: {uniform: [0.0, 1.0], default: 0.5}
      magnitude: {uniform: [0.05, 0.4], default: 0.15}
    swap:
      weight: {uniform: [0.0, 1.0], default: 0.5}
      magnitude: {uniform: [0.05, 0.4], default: 0.15}
    delete:
      weight: {uniform: [0.0, 1.0], default: 0.5}
      magnitude: {uniform: [0.05, 0.4], default: 0.15}
    aeda:
      weight: {uniform: [0.0, 1.0], default: 0.25}
      magnitude: {uniform: [0.05, 0.4], default: 0.2}
  original_smoothing: {uniform: [0.0, 0.2], default: 0.0}
  copy_smoothing: {uniform: [0.0, 0.4], default: 0.1}
  class_names:
    weight: {choice: [0, 1, 3, 6], default: 3}
    smoothing: {uniform: [0.0, 0.3], default: 0.0}
start:
  - {}
  - {class_names.weight: 0}
  - {probability: 0.1, copies: 1}
  - {probability: 1.0, copies: 4, class_names.weight: 6, operations.delete.magnitude: 0.3}
