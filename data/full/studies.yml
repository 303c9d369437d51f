# The long studies. `make full` runs them in this order, so put the longest first, and stores
# the tables of each in NAME.json, beside this file.
#
# NAME:
#   chapter: the notebook to run, without its cells that are tagged `stored`
#   parameters: {name: value}, as for `roughlib run`
#   tolerance: how far a rerun's decimals may be from the stored ones (optional)
#   unchecked: [results that no rerun repeats, such as timings] (optional)
