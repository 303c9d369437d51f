"""The Dataset, the public data sets, and the reader of people's own files."""
