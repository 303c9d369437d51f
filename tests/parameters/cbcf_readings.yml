quick: {k_values: [5], share: 0.05}
changes: {k_values: [4], share: 0.06, leave_one_out: true, jester: true, seed: 1}
