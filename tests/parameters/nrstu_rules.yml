corner: [250, 300]  # the first users and films of MovieLens
quick: {folds: 2}
changes:
  {labels: all, radius: 0.2, support: 0.04, confidence: 0.5, regularization: 50, folds: 3, seed: 1}
