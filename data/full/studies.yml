# The cached experiments. `make full` runs them in this order, so put the longest first, and stores
# the tables of each in NAME.json, beside this file.
#
# NAME:
#   chapter: the notebook to run, without its cells that are tagged `stored`
#   parameters: {name: value}, as for `roughlib run`
#   tolerance: how far a rerun's decimals may be from the stored ones (optional)
#   unchecked: [results that no rerun repeats, such as timings] (optional)
standing-others:
  chapter: standing
  parameters: {sets: [small, jester], run: [core, controls, fm, als]}
  tolerance: 0.002
standing-100k:
  chapter: standing
  parameters: {all_folds: true, run: [core, controls, fm, als]}
  tolerance: 0.002
standing-1m:
  chapter: standing
  parameters: {sets: [1m], sample: 2000, run: [core, controls, fm, als]}
  tolerance: 0.002
standing-tweets:
  chapter: standing
  parameters: {sets: [tweets], run: [core, controls, fm, als]}
  tolerance: 0.002
standing-time:
  chapter: standing
  parameters: {sets: [time], run: [core, controls, fm, als]}
  tolerance: 0.002
standing-tenth: {chapter: standing, parameters: {sets: [tweets, time], run: [kernel], latest: 0.1}, tolerance: 0.002}
standing-two-fifths: {chapter: standing, parameters: {sets: [tweets, time], run: [kernel], latest: 0.4}, tolerance: 0.002}
kernel-large: {chapter: kernel_cf, parameters: {study: large, users: 50, known: [1], discounts: [1], neighbours: 1}, tolerance: 0.003, unchecked: [times]}
kernel-blind: {chapter: kernel_cf, parameters: {study: blind, users: 50, known: [1], discounts: [1], neighbours: 1}, tolerance: 0.003, unchecked: [times]}
kernel-times: {chapter: kernel_cf, parameters: {study: times, users: 50, known: [1], discounts: [1], neighbours: 1}, tolerance: 0.003, unchecked: [times]}
cbcf-readings: {chapter: cbcf_readings, parameters: {leave_one_out: true, jester: true}}
nrstu-1m: {chapter: nrstu_readings, parameters: {dataset: 1m}}
kernel-few: {chapter: kernel_cf, parameters: {study: few, discounts: [1], neighbours: 1}, tolerance: 0.003}
nrstu-item: {chapter: nrstu_readings, parameters: {new: item}}
nrstu-both: {chapter: nrstu_readings, parameters: {new: both}}
nrstu-seed-1: {chapter: nrstu_readings, parameters: {seed: 1}}
nrstu-seed-2: {chapter: nrstu_readings, parameters: {seed: 2}}
nrstu-seed-3: {chapter: nrstu_readings, parameters: {seed: 3}}
nrstu-seed-4: {chapter: nrstu_readings, parameters: {seed: 4}}
kernel-newcomers: {chapter: kernel_cf, parameters: {study: newcomers, known: [1], discounts: [1], neighbours: 1}, tolerance: 0.003}
kernel-myfm: {chapter: kernel_cf, parameters: {study: myfm, users: 50, known: [1], discounts: [1], neighbours: 1}, tolerance: 0.003, unchecked: [times]}
