description: Back-translation, one copy of each row translated to German and back
method:
  kind: soft-eda
  operations:
    back_translation: {}
