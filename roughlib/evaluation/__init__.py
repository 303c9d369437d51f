"""Judging models. Read `engine` first: it joins the three parts above it in this table.

| Question | File | To add one |
|---|---|---|
| What is a model? | `contract` | |
| What is held out? | `splits`, `cold_folds` | A function that gives a mask, or fold labels |
| What is measured? | `measures`, on lists from `rankings` | A column, and its name |
| How is a model scored? | `engine` | |
| What does a user call? | `calls`, `comparing`; `accuracies` for rules | A view of its rows |
| How sure is a gap? | `intervals`, shown by `comparison` | |
| How are settings chosen? | `tuning`, by `search` | |
| Against what? | `rivals`, named in `lineup` | The first lines of `rivals` give the steps |
"""
