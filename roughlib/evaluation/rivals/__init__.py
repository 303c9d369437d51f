"""The methods that any new one should be set against, and the search that tunes each."""
