description: No augmentation
method: {kind: none}
