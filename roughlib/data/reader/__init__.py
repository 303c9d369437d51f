"""The reader of people's own tables. It reads unasked only what has one reasonable reading.

`read` takes a file through `unpack` and `header`, and `wide` if it has a row per user. A `Dataset`
takes the tables through `roles`, `times`, `validate`, `scales` and `catalogue`. All use `names`,
`parse` and `refusals`.
"""
