corner: [250, 300]  # the first users and films of MovieLens
quick: {folds: 2}
changes: {n: 5, folds: 3, radius: 0.3, confidence: 0.2, withheld: [occupation], seed: 1}
