"""What runs in the browser: each explorer's `view(data, state)`, which returns its elements.

The page has Brython's core and no library. So a view imports only from `parts` and from
`roughlib.definitions`, by name, and these files are joined into one program. Of `math` it has
only log2. Unlike CPython, Brython puts the keys of a dict that look like whole numbers ("1") first.
"""
