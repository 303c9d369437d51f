"""Covering-based collaborative filtering (Zhang, Kudo and Murai, 2017).

A profile holds one user's ratings, by item. `ratings` holds every profile.
The numbers of the equations and definitions are the paper's.
"""

User = int | str
Item = int | str
Profile = dict[Item, float]
Ratings = dict[User, Profile]
Items = set[Item]
Genres = dict[str, Items]  # the items that have each yes/no attribute
Covering = dict[User, Items]


def mean(profile: Profile) -> float:
    """Equation 2: a user's mean rating."""
    return sum(profile.values()) / len(profile)


def similarity(u: Profile, v: Profile) -> float:
    """Equation 1: Pearson's correlation over the items that both rated."""
    shared = [i for i in u if i in v]
    x = [u[i] - mean(u) for i in shared]
    y = [v[i] - mean(v) for i in shared]
    length_x = sum(a * a for a in x) ** 0.5
    length_y = sum(b * b for b in y) ** 0.5
    if min(length_x, length_y) < 1e-9:  # undefined, but for rounding
        return 0
    return sum(a * b for a, b in zip(x, y)) / (length_x * length_y)


def neighbours(similarities: dict[User, float], k: int) -> dict[User, float]:
    """The k most similar candidates. The earlier one wins a tie."""
    order = sorted(similarities, key=lambda v: -round(similarities[v], 9))
    return {v: similarities[v] for v in order[:k]}


def prediction(ratings: Ratings, u: User, i: Item, neighbours: dict[User, float]) -> float:
    """Equations 3 and 4: u's mean, moved by the neighbours who rated i."""
    numerator = denominator = 0.0
    for v, weight in neighbours.items():
        if i in ratings[v]:
            numerator += weight * (ratings[v][i] - mean(ratings[v]))
            denominator += abs(weight)  # the paper prints it without abs
    if round(denominator, 9) == 0:
        return mean(ratings[u])
    return mean(ratings[u]) + numerator / denominator


def relevant(profile: Profile, threshold: float) -> Items:
    """The items that a user rated at the threshold or higher."""
    return {i for i in profile if profile[i] >= threshold}


def favourites(relevant: Items, genres: Genres, l: int) -> list[str]:
    """The l commonest genres of these items. The earlier one wins a tie."""
    return sorted(genres, key=lambda g: -len(genres[g] & relevant))[:l]


def decision_class(favourites: list[str], genres: Genres) -> Items:
    """Equation 5: the items that have all the favourite genres."""
    return set.intersection(*[genres[g] for g in favourites])


def best_rated(profile: Profile, n: int) -> Items:
    """The decision class where items have no genres: the n best rated."""
    return set(sorted(profile, key=lambda i: (-profile[i], i))[:n])


def covering(ratings: Ratings, u: User, D: Items, threshold: float) -> Covering:
    """Equation 6: each other user's relevant items inside the class D."""
    return {v: relevant(ratings[v], threshold) & D for v in ratings if v != u}


def is_covering(sets: list[Items], T: Items) -> bool:
    """Definitions 1 and 2: no set is empty, and together they make T."""
    return all(sets) and set().union(*sets) == T


def reducible(K: Items, others: list[Items]) -> bool:
    """Definition 3: K is a union of other sets."""
    return set().union(*[C for C in others if C < K]) == K


def immured(K: Items, others: list[Items]) -> bool:
    """Definition 4: K is a proper subset of another set."""
    return any(K < C for C in others)


def exact_reducible(K: Items, others: list[Items]) -> bool:
    """Definition 5: K is reducible, and none of its members needs it."""
    for x in K:
        around = set().union(*[C for C in others if x in C])
        if {x} in others or not around >= K:
            return False
    return reducible(K, others)


def candidates(covering: Covering, definition: int = 4) -> list[User]:
    """Equation 7: the users whose set is neither empty nor redundant."""
    redundant = {3: reducible, 4: immured, 5: exact_reducible}[definition]
    return [
        v
        for v, K in covering.items()
        if K and not redundant(K, [C for C in covering.values() if C != K])
    ]


def mae(predicted: Profile, actual: Profile) -> float:
    """Equation 8, for one user. The paper averages it over users."""
    return mean({i: abs(predicted[i] - actual[i]) for i in actual})


def rmse(predicted: Profile, actual: Profile) -> float:
    """Equation 9, for one user."""
    return mean({i: (predicted[i] - actual[i]) ** 2 for i in actual}) ** 0.5


def coverage(ratings: Ratings, unrated: Items, neighbours: list[User]) -> float:
    """Equation 10, for one user: unrated items that a neighbour rated, in %."""
    reached = {i for v in neighbours for i in ratings[v]}
    return 100 * len(unrated & reached) / len(unrated)


def reduction_rate(others: list[User], candidates: list[User]) -> float:
    """Equation 11, for one user: the share of the others that was removed."""
    return 1 - len(candidates) / len(others)
