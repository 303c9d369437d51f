"""The methods that any new one should be set against. To add one to the book:

1. Subclass `RatingModel` in `ratings`, or `ListModel` in `lists`. One that needs an extra goes in
   `outside`. `roughlib.model` has what they share, and `UserMean` is the shortest example.
2. Give it a search in `grids`, and a name in `evaluation.lineup`.
3. Export it in `roughlib/__init__.pyi`, and list it in `tests/test_contract.py`.
4. Rerun the cached experiments of the `standing` chapter with `roughlib full`.
"""
