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
RAREST = 0.001  # the quantile of the shortlists' popularity below which the boost is held
ATTRIBUTE_RANK = 32


class Watching:
    """KernelCF's model of who rates what. The factors weigh the users' and the items' attributes.

    It is asked with a Dataset, so it also serves users who have joined or changed since.
    """

    def __init__(
        self, data: Dataset, rank: int | None, user_factor: float = 1, item_factor: float = 1
    ) -> None:
        rank = rank or _default_rank(data)
        clicks = marks(data.matrix).astype("f")
        self.users = Described(data.users, clicks.sum(axis=1), ATTRIBUTE_RANK)
        self.user_root = user_factor**0.5
        users = self.user_root * self.users.points
        items = item_factor**0.5 * Described(data.items, clicks.sum(axis=0), ATTRIBUTE_RANK).points

        kept, hidden = _split(clicks)
        rows = np.flatnonzero(hidden.sum(axis=1) * kept.sum(axis=1))
        corrections, rarest = None, -np.inf
        if len(rows):
            picks = Picks(Votes(kept, users, items, rank), kept[rows], hidden[rows], users[rows])
            corrections, rarest = picks.most_likely(), np.quantile(picks.traits[:, :, 0], RAREST)
        self.votes = Votes(clicks, users, items, rank, corrections, rarest)

    def __call__(self, data: Dataset, rows: np.ndarray) -> np.ndarray:
        """These users' scores for every item."""
        users = self.user_root * self.users.code(data.users.iloc[rows])
        return self.votes.scores(marks(data.matrix[rows]).astype("f"), users)

    def effects(self, data: Dataset, row: int, column: int) -> Effects:
        """What the user's ratings and attributes add to an item's score."""
        clicks = marks(data.matrix[[row]]).astype("f")
        by_click, slopes = self.votes.effects(clicks, column)
        by_item = with_values(clicks, by_click).toarray()[0].astype(float)
        rows, columns = data.matrix.tocoo().coords
        by_user = self.users.effects(data.users.iloc[[row]], self.user_root * slopes)
        total = self(data, np.array([row]))[0, column]
        return Effects(total, np.where(rows == row, by_item[columns], 0), by_user, by_user[:0])


def _default_rank(data: Dataset) -> int:
    affordable = 3 * 2**24 / sum(data.shape)  # the axes of both sides then take 192 MiB
    return int(min(np.clip(min(data.shape) / 4, 128, 1024), affordable))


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


class Picks:
    """Each user's shortlist, and the hidden clicks that they picked from it.

    Tables are indexed by user u, shortlisted item i, and vote v or trait t. A user is taken to pick
    by a softmax of `sharpness * asinh(score)`: a logarithm that also takes scores below zero.
    """

    def __init__(self, model: Votes, kept: csr_array, hidden: csr_array, users: np.ndarray) -> None:
        parts = blocks(len(users), max(kept.shape), 2**22)
        shortlists = [model.shortlists(kept[part], users[part]) for part in parts]
        columns, votes = (np.concatenate(each) for each in zip(*shortlists))
        cells = np.arange(len(users))[:, None], columns
        self.plain_weights, self.shape = model.plain_weights, model.corrections.shape
        self.is_new = kept[cells].toarray() == 0
        self.terms = activity(kept)
        self.traits = model.traits.T[columns]

        # Before any correction, each user's scores have a standard deviation of 1.
        votes *= model.plain_boosts[columns, None]
        deviations = np.std(votes @ self.plain_weights, axis=1, where=self.is_new)
        self.votes = votes / deviations.clip(1e-6)[:, None, None]

        hits = hidden[cells].toarray()
        hits /= np.sqrt(hidden.sum(axis=1))[:, None]  # or heavy users would decide alone
        self.hits = hits / (hits.sum() or 1)
        self.penalty = CAUTION / max(hits.any(axis=1).sum(), 1)

    def most_likely(self) -> np.ndarray:
        """The corrections with the least loss. The first unknown corrects the sharpness."""
        start = np.zeros(1 + np.prod(self.shape))
        best = minimize(self.loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
        return best.x[1:].reshape(self.shape).astype("f")

    def loss(self, unknowns: np.ndarray) -> tuple[float, np.ndarray]:
        """A ridge penalty less the mean log likelihood of the picks, and its gradient."""
        sharpness = SHARPNESS + float(unknowns[0])
        corrections = unknowns[1:].reshape(self.shape).astype("f")
        to_weights, to_boosts = np.hsplit(corrections, [len(self.plain_weights)])
        weights = self.plain_weights + self.terms @ to_weights
        boosts = np.exp(np.einsum("uit,ut->ui", self.traits, self.terms @ to_boosts))
        scores = boosts * np.einsum("uiv,uv->ui", self.votes, weights)
        bent = np.arcsinh(scores)
        log_chances = log_softmax(np.where(self.is_new, sharpness * bent, -1e4), axis=1)
        loss = self.penalty * unknowns @ unknowns - np.sum(self.hits * log_chances, dtype=float)

        # The chain rule, back through the lines above.
        by_logit = self.hits.sum(axis=1, keepdims=True) * np.exp(log_chances) - self.hits
        by_score = by_logit * sharpness / np.sqrt(1 + scores**2)
        by_weight = np.einsum("ui,uiv->uv", by_score * boosts, self.votes)
        by_trait = np.einsum("ui,uit->ut", by_score * scores, self.traits)
        by_correction = self.terms.T @ np.hstack([by_weight, by_trait])
        gradient = np.append(np.sum(by_logit * bent), by_correction)
        return loss, gradient + 2 * self.penalty * unknowns
