corner: [250, 300]  # the first users and films of MovieLens
quick: {folds: 2}
changes: {dataset: 1m, new: item, radius: 0.2, support: 0.04, length: 10, folds: 3, seed: 1}
