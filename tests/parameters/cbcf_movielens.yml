quick: {k_values: [5]}
changes: {k_values: [6], threshold: 4, l: 3, clip: true, seed: 1}
