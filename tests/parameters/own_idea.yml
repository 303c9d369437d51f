quick: {depth: 2}
changes: {fold: 2, k: 20, depth: 1, seed: 1}
