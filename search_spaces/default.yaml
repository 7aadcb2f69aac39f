description: The default for text. Soft-label EDA with AEDA and rows made from class names.
method:
  kind: soft-eda
  probability: {uniform: [0.0, 1.0], default: 0.4}
  copies: {integer: [1, 3], default: 1}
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
      weight: {uniform: [0.0, 1.0], default: 0.0}
      magnitude: {uniform: [0.05, 0.4], default: 0.2}
  original_smoothing: {uniform: [0.0, 0.2], default: 0.0}
  copy_smoothing: {uniform: [0.0, 0.4], default: 0.1}
  class_names:
    weight: {choice: [0, 1, 3, 6], default: 3}
    at_least: {choice: [0, 24, 48, 96], default: 48}
    smoothing: {uniform: [0.0, 0.3], default: 0.0}
# Policies like these did best across six data sets. The first is builtin:default; the last needs no names.
start:
  - {}
  - {probability: 0.0}
  - {probability: 0.0, class_names.weight: 1, class_names.at_least: 96, class_names.smoothing: 0.1, original_smoothing: 0.1}
  - {probability: 0.7, copies: 2, copy_smoothing: 0.0, class_names.weight: 0}
