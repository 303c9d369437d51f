"""Which items will a user watch? Votes whose weights are learnt on held-out clicks."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

from roughlib.data.dataset import Dataset
from roughlib.kernels.features import Described
from roughlib.kernels.tables import Effects
from roughlib.kernels.votes import Votes, activity
from roughlib.matrices import marks, with_values
from roughlib.parallel import blocks

CAUTION = 3.0  # the penalty on the corrections, in users: see benchmarks/kernel_cf_constants.py
HELD_OUT, HELD_OUT_USERS = 0.15, 5000  # this share of the clicks of so many users
FEW, FEW_USERS = 5, 100  # so many of those users are left about 1 to FEW clicks
SHARPNESS = 2  # of the softmax, before its own correction
ATTRIBUTE_RANK = 32


class Watching:
    """KernelCF's model of who rates what. The factors weigh the users' and the items' attributes.

    It is asked with a Dataset, so it also serves users who have joined or changed since.
    """

    def __init__(
        self, data: Dataset, rank: int | None, user_factor: float = 1, item_factor: float = 1
    ) -> None:
        rank = rank or _default_rank(data)
        clicks = _clicks(data, slice(None))
        self.users = Described(data.users, clicks.sum(axis=1), ATTRIBUTE_RANK)
        self.user_root = user_factor**0.5
        users = self.user_root * self.users.points
        items = item_factor**0.5 * Described(data.items, clicks.sum(axis=0), ATTRIBUTE_RANK).points

        kept, hidden = _split(clicks)
        corrections = _most_likely(Votes(kept, users, items, rank), kept, hidden, users)
        self.votes = Votes(clicks, users, items, rank, corrections)

    def __call__(self, data: Dataset, rows: np.ndarray) -> np.ndarray:
        """These users' scores for every item."""
        users = self.user_root * self.users.code(data.users.iloc[rows])
        return self.votes.scores(_clicks(data, rows), users)

    def effects(self, data: Dataset, row: int, column: int) -> Effects:
        """What the user's ratings and attributes add to an item's score."""
        clicks = _clicks(data, [row])
        by_click, slopes = self.votes.effects(clicks, column)
        by_item = with_values(clicks, by_click).toarray()[0].astype(float)
        rows, columns = data.matrix.tocoo().coords
        by_user = self.users.effects(data.users.iloc[[row]], self.user_root * slopes)
        return Effects(np.where(rows == row, by_item[columns], 0), by_user, by_user[:0])


def _default_rank(data: Dataset) -> int:
    affordable = 3 * 2**24 / sum(data.shape)  # the axes of both sides then take 192 MiB
    return int(min(np.clip(min(data.shape) / 4, 128, 1024), affordable))


def _clicks(data: Dataset, rows: np.ndarray | list[int] | slice) -> csr_array:
    """A 1 for each of these users' ratings, or for each count above 0."""
    matrix = data.matrix[rows]
    return (matrix > 0 if data.counts else marks(matrix)).astype("f")


def _split(clicks: csr_array) -> tuple[csr_array, csr_array]:
    """The clicks that are kept, and those that are hidden."""
    rng = np.random.default_rng(0)
    counts = np.diff(clicks.indptr)
    chosen = rng.permutation(np.flatnonzero(counts > 1))[:HELD_OUT_USERS]
    shares = np.zeros(len(counts))
    shares[chosen] = HELD_OUT

    # Newcomers have few clicks, and the data may hold no such users to learn from. So make some.
    cut = chosen[counts[chosen] > 4 * FEW][: min(FEW_USERS, len(chosen) // 8)]
    shares[cut] = 1 - rng.integers(1, FEW + 1, len(cut)) / counts[cut]

    kept = clicks - with_values(clicks, rng.random(clicks.nnz) < shares.repeat(counts))
    return kept, clicks - kept


def _most_likely(model: Votes, kept: csr_array, hidden: csr_array, users: np.ndarray) -> np.ndarray:
    """The corrections under which the hidden clicks are most likely, with a ridge penalty.

    A user is taken to pick from their shortlist by a softmax of `sharpness * asinh(score)`. That is
    a logarithm which also takes scores below zero.
    """
    rows = np.flatnonzero(hidden.sum(axis=1) * kept.sum(axis=1))
    if not len(rows):
        return model.corrections
    parts = [rows[block] for block in blocks(len(rows), max(kept.shape))]
    shortlists = [model.shortlists(kept[part], users[part]) for part in parts]
    columns, votes = (np.concatenate(each) for each in zip(*shortlists))
    terms, traits = activity(kept[rows]), model.traits.T[columns]

    is_new = kept[rows[:, None], columns].toarray() == 0
    votes *= model.plain_boosts[columns, None]
    votes /= np.std(votes @ model.plain_weights, axis=1, where=is_new).clip(1e-6)[:, None, None]
    hits = hidden[rows[:, None], columns].toarray()
    hits /= np.sqrt(hidden[rows].sum(axis=1))[:, None]  # or heavy users would decide alone
    hits /= hits.sum() or 1
    penalty = CAUTION / max(hits.any(axis=1).sum(), 1)

    def corrections(unknowns: np.ndarray) -> np.ndarray:
        return unknowns[1:].reshape(model.corrections.shape).astype("f")

    def loss(unknowns: np.ndarray) -> tuple[float, np.ndarray]:
        sharpness = SHARPNESS + float(unknowns[0])
        to_weights, to_boosts = np.hsplit(corrections(unknowns), [votes.shape[2]])
        boosts = np.exp(np.einsum("uit,ut->ui", traits, terms @ to_boosts))
        scores = boosts * np.einsum("uiv,uv->ui", votes, model.plain_weights + terms @ to_weights)
        bent = np.arcsinh(scores)
        log_chances = log_softmax(np.where(is_new, sharpness * bent, -1e4), axis=1)
        value = penalty * unknowns @ unknowns - np.sum(hits * log_chances, dtype=float)

        # The gradient, by the chain rule.
        by_logit = hits.sum(axis=1, keepdims=True) * np.exp(log_chances) - hits
        by_score = by_logit * sharpness / np.sqrt(1 + scores**2)
        by_vote = np.einsum("ui,uiv->uv", by_score * boosts, votes)
        by_trait = np.einsum("ui,uit->ut", by_score * scores, traits)
        gradient = np.append(np.sum(by_logit * bent), terms.T @ np.hstack([by_vote, by_trait]))
        return value, gradient + 2 * penalty * unknowns

    start = np.zeros(1 + model.corrections.size)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return corrections(best.x)
