quick: {k_values: [5], more_k: [8], known: [2], share: 0.1}
changes: {k_values: [4], more_k: [9], threshold: 4, l: 3, known: [3], share: 0.11, seed: 1}
