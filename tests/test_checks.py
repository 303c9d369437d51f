import numpy as np
import pytest

from roughlib import checks


@pytest.mark.parametrize("value", [-0.1, 1.1, np.nan, np.inf, "0.5", None, True, [0.5]])
def test_a_number_is_refused_with_its_name_range_and_value(value):
    with pytest.raises(ValueError, match="beta must be a number from 0 to 1, not") as error:
        checks.number("beta", value, 0, 1)
    assert repr(value) in str(error.value)


@pytest.mark.parametrize("value", [0, 2.0, "3", True])
def test_a_whole_number_is_positive_unless_told_otherwise(value):
    with pytest.raises(ValueError, match="k must be a whole number of at least 1"):
        checks.whole("k", value)


def test_a_large_limit_is_written_out():
    with pytest.raises(ValueError, match="from 1 to 1,234,567"):
        checks.whole("users", 0, 1, 1_234_567)


def test_the_string_false_is_not_a_flag():
    with pytest.raises(ValueError, match="clip must be True or False, not 'false'"):
        checks.flag("clip", "false")


@pytest.mark.parametrize("value", ["c", ["a"], None])
def test_a_wrong_choice_lists_the_right_ones(value):
    with pytest.raises(ValueError, match="kind must be one of a, b"):
        checks.choice("kind", value, {"a": 1, "b": 2})


def test_the_limits_themselves_and_numpy_scalars_pass():
    assert checks.number("beta", 0, 0, 1) is checks.number("beta", np.float32(1), 0, 1) is None
    assert checks.whole("k", np.int64(1)) is checks.flag("clip", np.True_) is None
