seed: 2
standing:
  sample: 100
  run: [rough]
  rounds: 0
kernel_cf:
  study: newcomers
your_own_data:
  folds: 3
  length: 5
