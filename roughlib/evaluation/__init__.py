"""Splits, measures, intervals, tuning, comparison, controls and rivals."""
