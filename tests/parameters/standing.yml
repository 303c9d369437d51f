quick: {sets: [100k, time], run: [rough], sample: 100, rounds: 0}
changes: {sets: [time], run: [svd], all_folds: true, latest: 0.3, sample: 120, few: 5, rounds: 1, seed: 1, record: true}
