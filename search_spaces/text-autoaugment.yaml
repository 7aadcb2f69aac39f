description: Text AutoAugment (Ren et al. 2021), four sub-policies of two steps
method:
  kind: text-autoaugment
  copies: 4
  sub_policies:
    - - operation: {choice: &operations [swap, delete, synonym, tfidf_insert, tfidf_substitute], default: swap}
        probability: {uniform: [0.0, 1.0], default: 0.5}
        magnitude: {uniform: [0.0, 0.5], default: 0.15}  # Half of the level.
      - operation: {choice: *operations, default: delete}
        probability: {uniform: [0.0, 1.0], default: 0.5}
        magnitude: {uniform: [0.0, 0.5], default: 0.15}
    - - operation: {choice: *operations, default: synonym}
        probability: {uniform: [0.0, 1.0], default: 0.5}
        magnitude: {uniform: [0.0, 0.5], default: 0.15}
      - operation: {choice: *operations, default: tfidf_insert}
        probability: {uniform: [0.0, 1.0], default: 0.5}
        magnitude: {uniform: [0.0, 0.5], default: 0.15}
    - - operation: {choice: *operations, default: tfidf_substitute}
        probability: {uniform: [0.0, 1.0], default: 0.5}
        magnitude: {uniform: [0.0, 0.5], default: 0.15}
      - operation: {choice: *operations, default: synonym}
        probability: {uniform: [0.0, 1.0], default: 0.5}
        magnitude: {uniform: [0.0, 0.5], default: 0.15}
    - - operation: {choice: *operations, default: delete}
        probability: {uniform: [0.0, 1.0], default: 0.5}
        magnitude: {uniform: [0.0, 0.5], default: 0.15}
      - operation: {choice: *operations, default: tfidf_insert}
        probability: {uniform: [0.0, 1.0], default: 0.5}
        magnitude: {uniform: [0.0, 0.5], default: 0.15}
