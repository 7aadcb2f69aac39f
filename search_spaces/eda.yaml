description: EDA (Wei and Zou 2019), one copy of each row
method:
  kind: soft-eda
  operations:
    # Choi et al. use 0.1. Kim et al. choose among the other three.
    synonym: {magnitude: &magnitude {choice: [0.1, 0.15, 0.3, 0.45], default: 0.1}}
    insert: {magnitude: *magnitude}
    swap: {magnitude: *magnitude}
    delete: {magnitude: *magnitude}
