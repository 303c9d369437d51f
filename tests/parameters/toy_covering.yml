quick: {}
changes: {threshold: 5, l: 1, k: 2}
