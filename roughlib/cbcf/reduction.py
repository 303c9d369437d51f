"""The three reducts of a covering (the CBCF paper's Definitions 3 to 5).

A set is a row of machine words, with a bit for each item of the decision class.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.compiling import Rows, compiled, rows_of
from roughlib.own_functions import check_unchanged

Name = TypeVar("Name")
Members = TypeVar("Members", bound=Collection[Hashable])
Without = Callable[[int], np.ndarray]  # which sets stay, if this one is left out
Redundant = Callable[[set, list[set]], bool]  # a function like `definitions.cbcf.immured`


def reduct(sets: Mapping[Name, Members], definition: int | Redundant = 4) -> dict[Name, Members]:
    """The named sets that remain under one of the CBCF paper's three reductions.

    - Definition 3 removes a set that is a union of other sets.
    - Definition 4, which CBCF uses, removes a set that is a proper subset of another.
    - Definition 5 removes a union of other sets only if none of its members is a set on its own,
      and the other sets that hold any one member cover it.
    - Your own `f(K, others)` says whether to remove the set `K`. `others` lists every set that
      differs from it, largest first, with repeats and empty ones.

    Equal sets stay or go together, and empty sets always go.

    >>> sets = {"a": {1}, "b": {2}, "ab": {1, 2}}
    >>> [list(rl.reduct(sets, definition)) for definition in (3, 4, 5)]
    [['a', 'b'], ['ab'], ['a', 'b', 'ab']]
    """
    if not isinstance(sets, Mapping):
        raise TypeError(f"sets must map names to sets, not be a {type(sets).__name__}.")
    if callable(definition):
        kept = kept_by(definition, [frozenset(members) for members in sets.values()])
        return {name: members for name, members in sets.items() if frozenset(members) in kept}
    checks.whole("definition, if not a function,", definition, 3, 5)
    number: dict[Hashable, int] = {}
    items = [number.setdefault(x, len(number)) for members in sets.values() for x in members]
    owners = np.repeat(np.arange(len(sets)), np.array([*map(len, sets.values())], int))
    by_item = csr_array((np.ones(len(items)), (items, owners)), (len(number), len(sets)))
    bits = bitsets(rows_of(by_item), np.arange(len(number)))
    names = list(sets)
    return {names[at]: sets[names[at]] for at in reduce(bits, definition, []).kept}


def kept_by(redundant: Redundant, covering: list[frozenset]) -> set[frozenset]:
    """The sets that a researcher's function keeps. It is asked once about each that differs."""
    # The largest come first, so that a search for a set that holds K ends early.
    counts = Counter(sorted(covering, key=len, reverse=True))
    given = [set(K) for K in counts.elements()]
    kept = set()
    start = 0
    for K, repeats in counts.items():
        if not K:
            break
        others = given.copy()
        del others[start : start + repeats]
        start += repeats
        answer = redundant(set(K), others)
        checks.flag("The result of reduct", answer)
        if not answer:
            kept.add(K)
    check_unchanged("reduct", given, list(counts.elements()))
    return kept


class Reduct(NamedTuple):
    """The users whom a reduction keeps.

    An active user's own set is no part of their covering. `flipped` has, for each of them, the
    users who change sides without it.
    """

    kept: np.ndarray
    flipped: dict[int, np.ndarray]

    def candidates(self, user: int, users: int) -> np.ndarray:
        """Equation 7, as a mask of all `users`: the reduct of everyone but this one."""
        mask = np.zeros(users, bool)
        mask[self.kept] = True
        if user in self.flipped:
            mask[self.flipped[user]] ^= True
        mask[user] = False
        return mask


def reduce(bits: np.ndarray, definition: int, active: list, keep_empty: bool = False) -> Reduct:
    """One reduction of every user's set, which serves each of the `active` users."""
    if len(active) == 1:  # nobody needs their set, and it would hold most of the others
        bits[active] = 0
    sizes = np.bitwise_count(bits).sum(axis=1, dtype=np.min_scalar_type(64 * bits.shape[1]))
    largest_first = np.argsort(sizes, kind="stable").astype(np.int32)[::-1]
    owners, empty = np.split(largest_first, [np.count_nonzero(sizes)])
    sets = bits.take(owners, axis=0)
    if definition == 4:
        stays, stays_without = _maximal(sets, sizes.take(owners))
    else:
        stays, stays_without = _irreducible(sets, sizes.take(owners), definition)
    is_active = np.zeros(len(bits), bool)
    is_active[active] = True
    places = np.flatnonzero(is_active[owners]).tolist()
    flipped = {owners[at]: owners[stays_without(at) != stays] for at in places}
    kept = np.append(owners[stays], empty) if keep_empty else owners[stays]
    return Reduct(np.sort(kept), flipped)


def _maximal(sets: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, Without]:
    """Definition 4. A set stays if the largest set that holds it is no larger than itself."""
    everyone = np.arange(len(sets))
    holder = _holders(sets, everyone, everyone[:0])
    stays = sizes.take(holder) == sizes
    maximal = np.flatnonzero(holder == everyone)

    def without(out: int) -> np.ndarray:
        if holder[out] != out:  # whatever it holds, its own holder holds too
            return stays
        freed = np.flatnonzero((holder == out) & (everyone != out))
        new_holder = _holders(sets, freed, maximal[maximal != out])
        stays_now = stays.copy()
        stays_now[freed] = sizes[new_holder] == sizes[freed]
        return stays_now

    return stays, without


def _irreducible(
    sets: np.ndarray, sizes: np.ndarray, definition: int
) -> tuple[np.ndarray, Without]:
    """Definitions 3 and 5. A set stays unless it is a union of others (and, for 5, not needed)."""
    unions = np.flatnonzero(_are_unions(sets, np.arange(len(sets))))

    def stay(sets: np.ndarray, unions: np.ndarray) -> np.ndarray:
        if definition == 5:
            singles = np.bitwise_or.reduce(sets[sizes == 1], axis=0)
            unions = unions[_are_exact(sets, unions, singles)]
        kept = np.ones(len(sets), bool)
        kept[unions] = False
        return kept

    def without(out: int) -> np.ndarray:
        rest = sets.copy()
        rest[out] = 0
        is_union = np.ones(len(unions), bool)
        if out not in unions:  # or else its own parts stand in for it
            holds_it = ((sets[unions] & sets[out]) == sets[out]).all(axis=1)
            is_union[holds_it] = _are_unions(rest, unions[holds_it])
        return stay(rest, unions[is_union])

    return stay(sets, unions), without


@compiled
def bitsets(relevant_by_item: Rows, items: np.ndarray) -> np.ndarray:
    """Equation 6: every user's relevant items among `items`."""
    bits = np.zeros((relevant_by_item.width, len(items) // 64 + 1), np.uint64)
    for place, item in enumerate(items):
        word, bit = _bit(place)
        for at in range(relevant_by_item.starts[item], relevant_by_item.starts[item + 1]):
            bits[relevant_by_item.places[at], word] |= bit
    return bits


@compiled
def _bit(place: int) -> tuple[int, np.uint64]:
    """The word of a set that holds this item, and its bit there."""
    return place // 64, np.uint64(1) << np.uint64(place % 64)


@compiled
def _inside(sets: np.ndarray, a: int, b: int) -> bool:
    """Whether set a is a subset of set b."""
    for word in range(sets.shape[1]):  # noqa: SIM110 (numba has no generators)
        if sets[a, word] & ~sets[b, word]:
            return False
    return True


@compiled
def _holders(sets: np.ndarray, waiting: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each waiting set, largest first, a maximal set that holds it. `known` are maximal."""
    maximal = np.concatenate((known, waiting))  # the first `found` of them, that is
    found = len(known)
    first_words = sets[:, 0][maximal]  # they alone rule out nearly all
    holders = waiting.copy()
    for at, small in enumerate(waiting):
        first_word = sets[small, 0]
        for large in range(found):
            if not first_word & ~first_words[large] and _inside(sets, small, maximal[large]):
                holders[at] = maximal[large]
                break
        else:
            maximal[found] = small
            first_words[found] = first_word
            found += 1
    return holders


@compiled
def _are_unions(sets: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Which of the asked sets are covered by their proper subsets, which come after them."""
    answers = np.zeros(len(asked), np.bool_)
    for at, whole in enumerate(asked):
        rest = sets[whole].copy()
        for part in range(len(sets) - 1, whole, -1):
            if _inside(sets, part, whole) and not _inside(sets, whole, part):
                answers[at] = _take_away(rest, sets[part])
                if answers[at]:
                    break
    return answers


@compiled
def _are_exact(sets: np.ndarray, asked: np.ndarray, singles: np.ndarray) -> np.ndarray:
    """Which of the asked sets have no member that is in `singles`, or that needs them."""
    answers = np.ones(len(asked), np.bool_)
    for at, whole in enumerate(asked):
        for place in range(64 * sets.shape[1]):
            word, bit = _bit(place)
            is_member = sets[whole, word] & bit
            if is_member and (singles[word] & bit or not _covered_around(sets, whole, word, bit)):
                answers[at] = False
                break
    return answers


@compiled
def _covered_around(sets: np.ndarray, whole: int, word: int, bit: int) -> bool:
    """Whether the other sets that hold this member of `whole` cover `whole`."""
    rest = sets[whole].copy()
    for other in range(len(sets)):
        is_equal = _inside(sets, other, whole) and _inside(sets, whole, other)
        if sets[other, word] & bit and not is_equal and _take_away(rest, sets[other]):
            return True
    return False


@compiled
def _take_away(rest: np.ndarray, part: np.ndarray) -> bool:
    """Take `part` out of `rest`, and say whether that empties it."""
    for word in range(len(rest)):
        rest[word] &= ~part[word]
    return not rest.any()
