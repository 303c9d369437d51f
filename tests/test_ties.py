import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from roughlib.ties import NOBODY, best_first

awkward = st.sampled_from([0.0, 1, -1, 0.3, 0.1 + 0.2, 0.3 + 2e-9, np.nan, np.inf, -np.inf, 1e200])


@given(st.lists(awkward | st.floats(-1e12, 1e12), max_size=30), st.integers(1, 12))
def test_the_best_are_those_of_a_stable_sort(scores, n):
    finite = [at for at, score in enumerate(scores) if np.isfinite(score)]
    expected = sorted(finite, key=lambda at: -np.round(scores[at], 9))[:n]
    (found,) = best_first(np.array([scores], float), n)
    assert found[found != NOBODY].tolist() == expected
