description: Back&Adv, back-translation followed by an adversarial step
method:
  kind: perturbation
  after: back_translation
  operation: adversarial
  magnitude: {choice: [0.1, 0.2, 0.3], default: 0.1}
