description: Trains an edited view of each unlabelled text towards the label of its clean view, and searches the edits.
method:
  kind: soft-eda
  probability: 0.0
  operations:
    synonym:
      weight: {uniform: [0.0, 1.0], default: 0.5}
      magnitude: &magnitude {uniform: [0.05, 0.5], default: 0.2}
    insert:
      weight: {uniform: [0.0, 1.0], default: 0.5}
      magnitude: *magnitude
    swap:
      weight: {uniform: [0.0, 1.0], default: 0.5}
      magnitude: *magnitude
    delete:
      weight: {uniform: [0.0, 1.0], default: 0.5}
      magnitude: *magnitude
    typo:
      weight: {uniform: [0.0, 2.0], default: 0.0}
      magnitude: *magnitude
  class_names: {at_least: 48}
  unlabeled:
    edited: {uniform: [0.0, 1.0], default: 0.8}
start:
  - {}
  - {unlabeled.edited: 0.0}
