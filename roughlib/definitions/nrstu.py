"""Zeng (2016), neighbourhood rough sets on two universes, in plain Python.

The numbers are the paper's. The formulas are rebuilt from its prose.
"""

from math import log2

Id = int | str
Value = float | bool | str | None  # a number, a flag, a category or a gap
Row = dict[str, Value]  # the attributes of one user or item
Table = dict[Id, Row]  # an information system (Definition 1)
Sets = dict[Id, set[Id]]  # a mapping R (Definition 3), or the granules n
Ratings = dict[tuple[Id, Id], float]  # by user and item
Biases = dict[Id, float]
Rules = dict[tuple[Id, Id], float]  # a confidence, by the two centres
Pairs = set[tuple[Id, Id]]


def baseline(ratings: Ratings, b_u: Biases, b_i: Biases) -> Ratings:
    """Section 4.2: the mean, plus the user's bias, plus the item's."""
    mu = sum(ratings.values()) / len(ratings)
    return {(u, i): mu + b_u[u] + b_i[i] for u, i in ratings}


def loss(ratings: Ratings, b_u: Biases, b_i: Biases, penalty: float) -> float:
    """Section 4.2: what the biases minimise."""
    b = baseline(ratings, b_u, b_i)
    errors = sum((r - b[pair]) ** 2 for pair, r in ratings.items())
    sizes = sum(bias**2 for bias in [*b_u.values(), *b_i.values()])
    return errors + penalty * sizes


def descend(
    ratings: Ratings,
    penalty: float,
    step: float,
    passes: int,
) -> tuple[Biases, Biases]:
    """Section 4.2: the users' and the items' biases, by gradient descent."""
    mu = sum(ratings.values()) / len(ratings)
    users, items = [u for u, _ in ratings], [i for _, i in ratings]
    b_u, b_i = dict.fromkeys(users, 0.0), dict.fromkeys(items, 0.0)
    for _ in range(passes):
        for (u, i), r in ratings.items():
            error = r - (mu + b_u[u] + b_i[i])
            b_u[u] += step * (error - penalty / users.count(u) * b_u[u])
            b_i[i] += step * (error - penalty / items.count(i) * b_i[i])
    return b_u, b_i


def mapping(ratings: Ratings, b: Ratings, kind: str) -> Sets:
    """Section 4.2: R, where `kind` is "like", "dislike" or "rated"."""
    R: Sets = {u: set() for u, _ in ratings}
    for (u, i), r in ratings.items():
        label = "like" if r > b[u, i] else "dislike"
        if kind in (label, "rated"):
            R[u].add(i)
    return R


def difference(a: Value, b: Value, column: list[Value]) -> float:
    """Remark 8: from 0 to 1 for two values of one attribute."""
    if a == b or len(set(column)) == 1:  # a constant tells nobody apart
        return 0
    if isinstance(a, bool | str | None) or isinstance(b, bool | str | None):
        return 1
    numbers = [float(value) for value in column if value is not None]
    span = max(numbers) - min(numbers)
    return abs(a - b) / span if span else 0


def distance(x: Row, y: Row, table: Table) -> float:
    """Remark 8: Euclidean, over the attributes of x."""
    columns = {a: [row[a] for row in table.values()] for a in x}
    return sum(difference(x[a], y[a], columns[a]) ** 2 for a in x) ** 0.5


def neighbourhood(x: Row, among: Table, table: Table, radius: float) -> set[Id]:
    """Definition 7: who is near the centre x. `table` sets the ranges."""
    reach = radius + 1e-9  # rounding must not lose the boundary
    squares = dict.fromkeys(among, 0.0)
    for a in x:  # the sum in `distance`, for all who are still in reach
        column = list({row[a] for row in table.values()})
        values = {among[y][a] for y in squares}
        apart = {b: difference(x[a], b, column) for b in values}
        squares = {y: s + apart[among[y][a]] ** 2 for y, s in squares.items()}
        squares = {y: s for y, s in squares.items() if s**0.5 <= reach}
    return set(squares)


def granules(table: Table, radius: float) -> Sets:
    """Definition 7: n(x), for every x."""
    return {x: neighbourhood(table[x], table, table, radius) for x in table}


def equivalence_class(x: Row, table: Table) -> set[Id]:
    """Definition 2: who agrees with x on every attribute that x has."""
    return {y for y in table if all(table[y][a] == x[a] for a in x)}


def image(granule: set[Id], R: Sets) -> set[Id]:
    """Definition 10: R(n(x)), all that any member is mapped to."""
    return {item for member in granule for item in R.get(member, ())}


def lower(Y: set[Id], n: Sets, R: Sets) -> set[Id]:
    """Definitions 4, 9 and 11: whose granule is mapped to nothing but Y."""
    return {x for x in n if image(n[x], R) <= Y}


def upper(Y: set[Id], n: Sets, R: Sets) -> set[Id]:
    """Definitions 4, 9 and 11: whose granule is mapped to some of Y."""
    return {x for x in n if image(n[x], R) & Y}


def regions(Y: set[Id], n: Sets, R: Sets) -> Sets:
    """Definition 11: surely Y's audience, perhaps, and surely not."""
    return {
        "positive": lower(Y, n, R),
        "boundary": upper(Y, n, R) - lower(Y, n, R),
        "negative": set(n) - upper(Y, n, R),
    }


def confidence(granule: set[Id], Y: set[Id], R: Sets) -> float:
    """Section 6.1: the share of Y that the granule is mapped to."""
    return len(image(granule, R) & Y) / len(Y) if Y else 0


def like_rate(granule: set[Id], Y: set[Id], R: Sets, rated: Sets) -> float:
    """Section 6.1, another confidence: the likes among the ratings of Y."""
    likes = sum(len(R.get(x, set()) & Y) for x in granule)
    ratings = sum(len(rated.get(x, set()) & Y) for x in granule)
    return likes / ratings if ratings else 0


def parametric_lower(Y: set[Id], n: Sets, R: Sets, beta: float) -> set[Id]:
    """Definition 13: whose granule is mapped to at least beta of Y."""
    return {x for x in n if confidence(n[x], Y, R) >= beta}


def parametric_upper(Y: set[Id], n: Sets, R: Sets, alpha: float) -> set[Id]:
    """Definition 13: whose granule is mapped to more than alpha of Y."""
    return {x for x in n if confidence(n[x], Y, R) > alpha}


def support(granule: set[Id], table: Table) -> float:
    """Section 6.1: the share of all users, or all items, in the granule."""
    return len(granule) / len(table)


def uncertainty(n: Sets) -> float:
    """Definition 14: the bits that a granule tells of x, averaged over x."""
    return sum(-log2(len(n[x]) / len(n)) for x in n) / len(n)


def large_granules(table: Table, radius: float, least: float) -> Sets:
    """Algorithm 1, step 1. The first of identical rows is their centre."""
    n = granules(table, radius)
    centres = [x for x in n if x == min(equivalence_class(table[x], table))]
    return {x: n[x] for x in centres if support(n[x], table) >= least}


def rules(n_users: Sets, n_items: Sets, R: Sets, beta: float) -> Rules:
    """Definition 15 and Algorithm 1, step 2: every rule n(x) => n(y)."""
    return {
        (x, y): confidence(n_users[x], Y, R)
        for y, Y in n_items.items()
        for x in parametric_lower(Y, n_users, R, beta)
    }


def recommend(
    found: Rules,
    users: Table,
    items: Table,
    new_users: Table,
    new_items: Table,
    radius: float,
) -> Pairs:
    """Algorithm 2: a rule gives whoever is near x whatever is near y."""
    xs, ys = {x for x, _ in found}, {y for _, y in found}
    who = {x: neighbourhood(users[x], new_users, users, radius) for x in xs}
    what = {y: neighbourhood(items[y], new_items, items, radius) for y in ys}
    return {(u, i) for x, y in found for u in who[x] for i in what[y]}


def accuracy(counted: Pairs, appropriate: Pairs) -> float:
    """Section 6.2: the share of recommendations that are appropriate."""
    return len(counted & appropriate) / len(counted)
