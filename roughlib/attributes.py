"""Attribute tables: each column is a number, a yes/no flag or a category."""

import pandas as pd


def flags(table: pd.DataFrame) -> pd.DataFrame:
    """The yes/no columns."""
    return table.select_dtypes(["bool", "boolean"])


def numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The numeric columns."""
    return table.select_dtypes("number")


def conform(table: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """New users' or items' attributes, in the columns and kinds of a training table."""
    return table[like.columns]
