corner: [250, 300]  # the first users and films of MovieLens
quick: {depth: 2}
changes: {fold: 2, k: 20, depth: 1, seed: 1}
