# Each parameter for every chapter that has it, at the highest value that release 0.1.0 took.
{threshold: 5, l: 5, k: 5, k_values: [942], clip: true, seed: 99999, sample_size: 24983,
 class_size: 100, left_out_users: 100, known: [30], regularization: 1000, penalties: [1000],
 step: 0.1, epochs: 2000, radius: 2, support: 1, confidence: 1, folds: 20, age_cuts: [100],
 year_band: 100, n: 100, withheld: [age, gender, occupation], ratings: r.csv, items: i.csv,
 users: u.csv, options: wide=True, output: b.csv, length: 100}
