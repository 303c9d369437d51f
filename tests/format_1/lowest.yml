# Each parameter for every chapter that has it, at the lowest value that release 0.1.0 took.
{threshold: 1, l: 1, k: 1, k_values: [1], clip: false, seed: 0, sample_size: 100, class_size: 1,
 left_out_users: 2, known: [1], regularization: 0.001, penalties: [0.001], step: 0.0001, epochs: 1,
 radius: 0, support: 0.005, confidence: 0.01, folds: 2, age_cuts: [1], year_band: 1, n: 1,
 withheld: [age], ratings: "", items: "", users: "", options: "", output: a.csv, length: 1}
