quick: {sets: [time], run: [rough], sample: 150, rounds: 0}
changes: {sets: [100k], run: [kernel], sample: 120, few: 5, rounds: 1, seed: 1, record: true}
