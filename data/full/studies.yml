# The cached experiments. `make full` runs them in this order, so put the longest first, and stores
# the tables of each in NAME.json, beside this file.
#
# NAME:
#   chapter: the notebook to run, without its cells that are tagged `stored`
#   parameters: {name: value}, as for `roughlib run`
#   tolerance: how far a rerun's decimals may be from the stored ones (optional)
#   unchecked: [results that no rerun repeats, such as timings] (optional)
standing-jester:
  chapter: standing
  parameters: {sets: [jester], run: [rough, simple, svd, fm, als], record: true}
  tolerance: 0.002
  unchecked: [record-users]
standing-1m-svd:
  chapter: standing
  parameters: {sets: [1m], run: [svd], sample: 2000, record: true}
  tolerance: 0.002
  unchecked: [record-users]
standing-100k-fm:
  chapter: standing
  parameters: {sets: [100k, time], run: [fm], record: true}
  tolerance: 0.002
  unchecked: [record-users]
standing-small-outside:
  chapter: standing
  parameters: {sets: [small], run: [svd, fm, als], record: true}
  tolerance: 0.002
  unchecked: [record-users]
standing-1m-fm:
  chapter: standing
  parameters: {sets: [1m], run: [fm], sample: 2000, record: true}
  tolerance: 0.002
  unchecked: [record-users]
standing-1m-rough:
  chapter: standing
  parameters: {sets: [1m], run: [rough], sample: 2000, record: true}
standing-100k-svd:
  chapter: standing
  parameters: {sets: [100k, time], run: [svd, als], record: true}
  tolerance: 0.002
  unchecked: [record-users]
standing-1m-simple:
  chapter: standing
  parameters: {sets: [1m], run: [simple, als], sample: 2000, record: true}
  tolerance: 0.002
  unchecked: [record-users]
standing-small:
  chapter: standing
  parameters: {sets: [small], run: [rough, simple], record: true}
standing-1m-kernel:
  chapter: standing
  parameters: {sets: [1m], run: [kernel], sample: 2000, record: true}
  tolerance: 0.002
  unchecked: [record-users]
standing-kernel:
  chapter: standing
  parameters: {sets: [small, jester], run: [kernel], record: true}
  tolerance: 0.002
  unchecked: [record-users]
nrstu-1m: {chapter: nrstu_readings, parameters: {dataset: 1m}}
nrstu-item: {chapter: nrstu_readings, parameters: {new: item}}
nrstu-both: {chapter: nrstu_readings, parameters: {new: both}}
nrstu-seed-1: {chapter: nrstu_readings, parameters: {seed: 1}}
nrstu-seed-2: {chapter: nrstu_readings, parameters: {seed: 2}}
nrstu-seed-3: {chapter: nrstu_readings, parameters: {seed: 3}}
nrstu-seed-4: {chapter: nrstu_readings, parameters: {seed: 4}}
cbcf-left-out: {chapter: cbcf_readings, parameters: {leave_one_out: true}}
cbcf-jester: {chapter: cbcf_readings, parameters: {jester: true}}
kernel-myfm: {chapter: kernel_cf, parameters: {study: myfm, known: [1], discounts: [1], neighbours: 1}, tolerance: 0.003, unchecked: [times]}
kernel-few: {chapter: kernel_cf, parameters: {study: few, discounts: [1], neighbours: 1}, tolerance: 0.003}
kernel-large: {chapter: kernel_cf, parameters: {study: large, known: [1], users: 100}, tolerance: 0.003, unchecked: [times]}
kernel-newcomers: {chapter: kernel_cf, parameters: {study: newcomers, known: [1], discounts: [1], neighbours: 1}, tolerance: 0.003}
