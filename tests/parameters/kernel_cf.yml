quick: {users: 60, known: [3], discounts: [1], neighbours: 10}
changes: {users: 50, split: 2, discounts: [0.5], neighbours: 5, known: [5], study: newcomers, seed: 1}
