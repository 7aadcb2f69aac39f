description: softEDA, one EDA copy of each row with a smoothed target
method:
  kind: soft-eda
  operations:
    synonym: {magnitude: 0.1}
    insert: {magnitude: 0.1}
    swap: {magnitude: 0.1}
    delete: {magnitude: 0.1}
  copy_smoothing: 0.1
