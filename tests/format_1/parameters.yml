# Every parameter of release 0.1.0, in each of the ways in which it could be written.
seed: 1
folds: "3"
toy_covering: {threshold: 5, l: 1, k: 5}
cbcf_movielens:
  k_values: [942, 1]
  threshold: 3.5
  l: 18
  clip: true
cbcf_jester:
  sample_size: 24983
  k_values: 5,10
  threshold: -10
  class_size: 100
  left_out_users: 2
  seed: 7
cbcf_fair_test:
  k_values: 20
  threshold: 1
  l: 1
  known:
    - 1
    - 30
baseline_estimation: {regularization: 1e-3, penalties: "[1000, 0.5]", step: 0.1, epochs: 2000}
nrstu_rules: {radius: 0, support: 0.005, confidence: 1, regularization: 1000, folds: 20}
nrstu_vs_rstu: {radius: 2, support: 1, confidence: 0.01, age_cuts: [100, 1], year_band: 1}
cold_start_ranking: {n: 100, radius: 0.3, confidence: 0, withheld: [occupation, age]}
your_own_data:
  ratings: ~/café.csv
  items: "007"
  users: no
  options: wide=True, not_rated=99
  output: lists.csv
  length: 1
