toy_covering: {threshold: 3, l: 2, k: 3}
cbcf_movielens: {k_values: [20, 25, 30, 35, 40, 45, 50, 55, 60], threshold: 3, l: 2, clip: false, seed: 0}
cbcf_jester: {sample_size: 2498, k_values: [20, 25, 30, 35, 40, 45, 50, 55, 60], threshold: 5, class_size: 50, left_out_users: 60, seed: 0}
cbcf_fair_test: {k_values: [20, 25, 30, 35, 40, 45, 50, 55, 60], more_k: [100, 150, 200, 300, 400, 600], threshold: 3, l: 2, known: [1, 2, 3, 5, 10, 20], share: 1, seed: 0}
cbcf_readings: {k_values: [20, 25, 30, 35, 40, 45, 50, 55, 60], share: 1, leave_one_out: false, jester: false, seed: 0}
baseline_estimation: {regularization: 5, penalties: [0.3, 2, 10, 25, 100], step: 0.003, epochs: 100, seed: 0}
nrstu_rules: {radius: 0.15, support: 0.02, confidence: 0.45, regularization: 5, folds: 10, seed: 0}
nrstu_vs_rstu: {radius: 0.15, support: 0.02, confidence: 0.45, age_cuts: [18, 25, 35, 45, 50, 56], year_band: 10, folds: 10, seed: 0}
nrstu_readings: {dataset: 100k, new: user, radius: 0.15, support: 0.02, length: 50, folds: 10, seed: 0}
cold_start_ranking: {n: 10, folds: 10, radius: 0.15, confidence: 0.45, withheld: [age, gender], seed: 0}
standing: {sets: [100k, time], run: [core], sample: 10000, few: 60, rounds: 1, seed: 0, record: false}
kernel_cf: {users: 943, split: 1, discounts: [0.01, 0.03, 0.1, 0.3, 1], neighbours: 50, known: [1, 3, 5, 10, 20], study: none, seed: 0}
your_own_data: {ratings: '', items: '', users: '', options: '', threshold: '', output: '', folds: 5, length: 10}
own_idea: {fold: 1, k: 60, depth: 20, seed: 0}
