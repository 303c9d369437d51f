quick: {sample_size: 100, k_values: [5], left_out_users: 3}
changes: {sample_size: 120, k_values: [6], threshold: 2, class_size: 9, left_out_users: 4, seed: 1}
