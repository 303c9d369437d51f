"""The small cases, which the page works out itself with `roughlib.definitions`."""

from roughlib.book.explorers.packing import pack
from roughlib.data.dataset import Dataset
from roughlib.data.loaders import load_toy
from roughlib.definitions import nrstu


def covering(data: Dataset, threshold: float, l: int, k: int) -> str:
    """CBCF on the six users. The page gets every rating, so real ones are refused."""
    if not data.ratings.equals(load_toy().ratings):
        raise ValueError("This explorer publishes every rating, so it takes only rl.load_toy().")
    users, films = data.users.index.tolist(), data.items.index.tolist()
    genres = {name: data.items.index[has].tolist() for name, has in data.items.items()}
    given = data.ratings.set_index(["user", "item"])["rating"]
    start: dict = {"threshold": threshold, "l": l, "k": k}
    start |= {"film": str(given["active"].idxmax()), "hide": False}
    start |= {f"{u} {i}": "" for u in users for i in films}
    start |= {f"{u} {i}": f"{rating:g}" for (u, i), rating in given.items()}
    return pack("covering", {"users": users, "films": films, "genres": [*genres.items()]}, start)


def granules(
    users: nrstu.Table,
    items: nrstu.Table,
    R: nrstu.Sets,
    Y: set[nrstu.Id],
    radius: float,
    support: float,
    confidence: float,
) -> str:
    """NRSTU on a few invented users, who are known by their "age", and the items that they like."""
    start: dict = {"radius": radius, "support": support, "confidence": confidence}
    start |= {f"Y {item}": item in Y for item in items}
    likes = {user: sorted(R.get(user, ())) for user in users}
    return pack("granules", {"users": users, "items": items, "R": likes}, start)
