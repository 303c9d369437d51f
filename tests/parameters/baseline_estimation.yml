quick: {penalties: [5], epochs: 2}
changes: {regularization: 20, penalties: [50], step: 0.01, epochs: 3, seed: 1}
