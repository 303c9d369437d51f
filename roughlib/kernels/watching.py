"""Which items will a user watch? Votes whose weights are learnt on held-out clicks."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

from roughlib.data.dataset import Dataset
from roughlib.kernels.features import Described, refilled
from roughlib.kernels.tables import Effects
from roughlib.kernels.votes import Corrections, Votes, activity_terms
from roughlib.parallel import blocks
from roughlib.ties import DECIMALS

CAUTION = 3.0  # the penalty on the corrections, in users: see benchmarks/kernel_cf_constants.py
HELD_OUT, HELD_OUT_USERS = 0.15, 5000  # this share of the clicks of so many users
FEW, FEW_USERS = 5, 100  # so many of those users are left about 1 to FEW clicks
ATTRIBUTE_RANK = 32


class Watching:
    """KernelCF's model of who rates what. The factors weigh the users' and the items' attributes.

    It is asked with a Dataset, so it also serves users who have joined or changed since.
    """

    def __init__(
        self, data: Dataset, rank: int | None, user_factor: float = 1, item_factor: float = 1
    ) -> None:
        rank = rank or _default_rank(data)
        self.counts = data.counts and bool(data.values.any())
        values = self._clicks(data.matrix).data
        self.mean = values.mean()
        self.deviation = values.std() if np.ptp(values) else np.inf
        ratings = self._standardised(data.matrix)

        by_user, by_item = np.diff(ratings.indptr), np.diff(ratings.tocsc().indptr)
        self.users, self.user_root = (
            Described(data.users, by_user, ATTRIBUTE_RANK),
            user_factor**0.5,
        )
        users = self.user_root * self.users.points
        items = item_factor**0.5 * Described(data.items, by_item, ATTRIBUTE_RANK).points
        self.corrections = learn_corrections(ratings, users, items, rank)
        self.votes = Votes(ratings, users, items, rank)

    def _clicks(self, matrix: csr_array) -> csr_array:
        """Counts are taken as their logarithms, and a count of 0 is no click."""
        if not self.counts:
            return matrix
        matrix = matrix.log1p()
        matrix.eliminate_zeros()
        return matrix

    def _standardised(self, matrix: csr_array) -> csr_array:
        matrix = self._clicks(matrix)
        return refilled(matrix, ((matrix.data - self.mean) / self.deviation).round(DECIMALS))

    def __call__(self, data: Dataset, rows: np.ndarray) -> np.ndarray:
        """These users' scores for every item."""
        users = self.user_root * self.users.code(data.users.iloc[rows])
        return self.votes.scores(self._standardised(data.matrix[rows]), users, self.corrections)

    def effects(self, data: Dataset, row: int, column: int) -> Effects:
        """What the user's ratings and attributes add to an item's score."""
        ratings = self._standardised(data.matrix[[row]])
        by_item, slopes = self.votes.effects(ratings, column, self.corrections)
        rows, columns = data.matrix.tocoo().coords
        by_user = self.users.effects(data.users.iloc[[row]], self.user_root * slopes)
        return Effects(np.where(rows == row, by_item[columns], 0), by_user, by_user[:0])


def _default_rank(data: Dataset) -> int:
    affordable = 3 * 2**24 / sum(data.shape)  # the axes of both sides then take 192 MiB
    return int(min(np.clip(min(data.shape) / 4, 128, 1024), affordable))


def learn_corrections(
    ratings: csr_array, users: np.ndarray, items: np.ndarray, rank: int
) -> Corrections | None:
    """Hide some clicks, fit on the rest, and find the corrections that best foretell the hidden."""
    kept, hidden = _split(ratings)
    rows = np.flatnonzero(hidden.sum(axis=1) * np.diff(kept.indptr))
    if not len(rows):
        return None
    model = Votes(kept, users, items, rank)
    parts = [rows[block] for block in blocks(len(rows), max(ratings.shape))]
    found = [model.shortlists(kept[part], users[part]) for part in parts]
    columns, votes = (np.concatenate(each) for each in zip(*found))

    hits = hidden[rows[:, None], columns].toarray()
    hits /= np.sqrt(hidden[rows].sum(axis=1))[:, None]  # or heavy users would decide alone
    is_open = refilled(kept, np.ones(kept.nnz))[rows[:, None], columns].toarray() == 0
    if not hits.any():
        return None
    votes *= model.plain_boost[columns, None]
    sizes = np.std(votes @ model.plain, axis=1, where=is_open)
    votes /= sizes.clip(1e-6)[:, None, None]
    traits = model.traits.T[columns]
    return _most_likely(hits, is_open, votes, model.plain, traits, activity_terms(kept[rows]))


def _most_likely(
    hits: np.ndarray,
    is_open: np.ndarray,
    votes: np.ndarray,
    plain: np.ndarray,
    traits: np.ndarray,
    activity: np.ndarray,
) -> Corrections:
    """Penalised maximum likelihood, if a user picks from their shortlist by a softmax.

    The logit is `sharpness * asinh(score)`: a logarithm that also takes scores below zero.
    """
    users = hits.any(axis=1).sum()
    hits = hits / hits.sum()
    totals = hits.sum(axis=1, keepdims=True)

    def unpack(unknowns: np.ndarray) -> Corrections:
        table = unknowns[1:].reshape(activity.shape[1], -1).astype("f")
        return Corrections(*np.hsplit(table, [len(plain)]))

    def loss(unknowns: np.ndarray) -> tuple[float, np.ndarray]:
        sharpness, by = 2 + float(unknowns[0]), unpack(unknowns)
        boosts = np.exp(np.einsum("uit,ut->ui", traits, activity @ by.boosts))
        scores = boosts * np.einsum("uiv,uv->ui", votes, plain + activity @ by.votes)
        bent = np.arcsinh(scores)
        log_chances = log_softmax(np.where(is_open, sharpness * bent, -1e4), axis=1)

        by_logit = totals * np.exp(log_chances) - hits
        by_score = by_logit * sharpness / np.sqrt(1 + scores**2)
        by_vote = np.einsum("ui,uiv->uv", by_score * boosts, votes)
        by_trait = np.einsum("ui,uit->ut", by_score * scores, traits)
        gradient = np.append(np.sum(by_logit * bent), activity.T @ np.hstack([by_vote, by_trait]))
        penalty = CAUTION / users
        value = penalty * unknowns @ unknowns - np.sum(hits * log_chances, dtype=float)
        return value, gradient + 2 * penalty * unknowns

    start = np.zeros(1 + activity.shape[1] * (len(plain) + traits.shape[2]))
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x)


def _split(ratings: csr_array) -> tuple[csr_array, csr_array]:
    """The ratings that are kept, and a 1 for each click that is hidden."""
    rng = np.random.default_rng(0)
    counts = np.diff(ratings.indptr)
    chosen = rng.permutation(np.flatnonzero(counts > 1))[:HELD_OUT_USERS]
    shares = np.zeros(len(counts))
    shares[chosen] = HELD_OUT

    # Newcomers have few clicks, and the data may hold no such users to learn from. So make some.
    cut = chosen[counts[chosen] > 4 * FEW][: min(FEW_USERS, len(chosen) // 8)]
    shares[cut] = 1 - rng.integers(1, FEW + 1, len(cut)) / counts[cut]

    rows, columns = ratings.tocoo().coords
    hide = rng.random(ratings.nnz) < shares[rows]
    kept = csr_array((ratings.data[~hide], (rows[~hide], columns[~hide])), ratings.shape)
    hidden = csr_array((np.ones(hide.sum(), "f"), (rows[hide], columns[hide])), ratings.shape)
    return kept, hidden
