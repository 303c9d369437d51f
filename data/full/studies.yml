# The long studies. `make full` runs them in this order, so put the longest first, and stores
# the tables of each in NAME.json, beside this file.
#
# NAME:
#   chapter: the notebook to run, without its cells that are tagged `stored`
#   parameters: {name: value}, as for `roughlib run`
#   tolerance: how far a rerun's decimals may be from the stored ones (optional)
#   unchecked: [results that no rerun repeats, such as timings] (optional)
nrstu-1m: {chapter: nrstu_readings, parameters: {dataset: 1m}}
nrstu-item: {chapter: nrstu_readings, parameters: {new: item}}
nrstu-both: {chapter: nrstu_readings, parameters: {new: both}}
nrstu-seed-1: {chapter: nrstu_readings, parameters: {seed: 1}}
nrstu-seed-2: {chapter: nrstu_readings, parameters: {seed: 2}}
nrstu-seed-3: {chapter: nrstu_readings, parameters: {seed: 3}}
nrstu-seed-4: {chapter: nrstu_readings, parameters: {seed: 4}}
cbcf-left-out: {chapter: cbcf_readings, parameters: {leave_one_out: true}}
cbcf-jester: {chapter: cbcf_readings, parameters: {jester: true}}
