"""The reader of people's own tables. A column's name decides its role, and its cells check it."""
