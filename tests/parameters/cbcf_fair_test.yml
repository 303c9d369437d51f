quick: {k_values: [3], known: [2]}
changes: {k_values: [4], threshold: 4, l: 3, known: [3], seed: 1}
