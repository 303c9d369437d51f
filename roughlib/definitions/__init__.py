"""Both papers in plain Python. Start here: the rest of the library is the same, at speed."""
