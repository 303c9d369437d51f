"""CBCF on a table of ratings that the reader edits."""

from _ext.explorers.views.parts import (
    Element,
    bar,
    commas,
    dot,
    key,
    mark,
    menu,
    percent,
    pill,
    row,
    says,
    signed,
    slider,
    step,
    tag,
    track,
)
from roughlib.definitions.cbcf import (
    Genres,
    Item,
    Ratings,
    candidates,
    covering,
    decision_class,
    favourites,
    mean,
    neighbours,
    prediction,
    relevant,
    similarity,
)

ACTIVE, METHODS = "active", ["UBCF", "CBCF"]
STARS = {"1": "1", "2": "2", "3": "3", "4": "4", "5": "5", "": "·"}


class Fit:
    """Every step of both methods, for the active user."""

    def __init__(self, ratings: Ratings, genres: Genres, state: dict) -> None:
        self.ratings, self.genres = ratings, genres
        self.relevant = relevant(ratings[ACTIVE], state["threshold"])
        self.favourites = favourites(self.relevant, genres, state["l"])
        self.D = decision_class(self.favourites, genres)
        self.sets = covering(ratings, ACTIVE, self.D, state["threshold"])
        self.kept = candidates(self.sets)
        self.similarities = {v: similarity(ratings[ACTIVE], ratings[v]) for v in self.sets}
        self.neighbours = {
            "UBCF": neighbours(self.similarities, state["k"]),
            "CBCF": neighbours({v: self.similarities[v] for v in self.kept}, state["k"]),
        }

    def predict(self, method: str, film: Item) -> float:
        """The active user's rating of a film."""
        return prediction(self.ratings, ACTIVE, film, self.neighbours[method])


def view(data: dict, state: dict) -> list[Element]:
    """The covering, the neighbours, and the leak."""
    films, genres = data["films"], {name: set(has) for name, has in data["genres"]}
    ratings: Ratings = {
        u: {i: int(state[f"{u} {i}"]) for i in films if state[f"{u} {i}"]} for u in data["users"]
    }
    rated = {str(i): i for i in ratings[ACTIVE]}
    film = rated.get(state["film"], next(iter(rated.values()), ""))
    rest = {i: r for i, r in ratings[ACTIVE].items() if i != film}
    seen, unseen = Fit(ratings, genres, state), Fit(ratings | {ACTIVE: rest}, genres, state)
    fit = unseen if state["hide"] else seen
    return [
        covering_step(fit, films, state),
        neighbours_step(fit, films, state),
        leak_step(seen, unseen, film, state["hide"]),
    ]


def covering_step(fit: Fit, films: list[Item], state: dict) -> Element:
    """The table of ratings, with the class and each user's set drawn on it."""
    threshold, l = state["threshold"], state["l"]
    names = [tag("th.inside" if i in fit.D else "th", str(i), scope="col") for i in films]
    active = row(ACTIVE, rating_cells(fit, ACTIVE, films, state), tag("td.note", "genre count"))
    others = [
        row(v, rating_cells(fit, v, films, state), tag("td.note", fate(fit, v)), look="user")
        for v in fit.sets
    ]
    return step(
        "Who is removed?",
        "Each user's set is the films of the class that they rated at the threshold or higher. "
        "A set inside a larger one is removed, and equal sets both stay. "
        "Tap any rating to change it.",
        slider(state, "threshold", "Threshold", f"{threshold:g}", min=1, max=5),
        slider(state, "l", "Genres, l", str(l), min=1, max=len(fit.genres)),
        tag(
            "table.ratings",
            row("Film", names, tag("td")),
            active,
            [genre_row(fit, genre, films) for genre in fit.genres],
            others,
            aria_label="Ratings and genres of the films",
        ),
        key(
            ("inside", "decision class"),
            ("relevant", "relevant to active"),
            ("kept", "a kept set"),
            ("removed", "a removed set"),
        ),
        says(class_in_words(fit), f"Reduction keeps {commas(fit.kept)}."),
    )


def rating_cells(fit: Fit, user: str | int, films: list[Item], state: dict) -> list[Element]:
    """A user's ratings, with the members of their set marked."""
    cells = []
    for i in films:
        name, look = f"{user} {i}", "inside" if i in fit.D else ""
        if state[name] and i not in fit.ratings[user]:
            look += ".concealed"
        elif user == ACTIVE and i in fit.relevant:
            look += ".relevant"
        elif i in fit.sets.get(user, ()):
            look += ".kept" if user in fit.kept else ".removed"
        cells.append(tag(f"td.{look}", menu(name, STARS, state[name], f"{user}, film {i}")))
    return cells


def genre_row(fit: Fit, genre: str, films: list[Item]) -> Element:
    """Which films have a genre, and how many of those are relevant to the active user."""
    has, cells = fit.genres[genre], []
    for i in films:
        shown = dot("relevant", "counts") if i in fit.relevant else dot("hollow", "has it")
        cells.append(tag("td.inside" if i in fit.D else "td", shown if i in has else None))
    look = "genre.favourite" if genre in fit.favourites else "genre"
    return row(genre, cells, tag("td.note", str(len(has & fit.relevant))), look=look)


def fate(fit: Fit, v: str | int) -> str:
    """Whether a user is kept, and if not, why."""
    if v in fit.kept:
        return "kept"
    larger = [w for w in fit.kept if fit.sets[v] < fit.sets[w]]
    return f"inside {commas(larger)}" if fit.sets[v] else "empty"


def class_in_words(fit: Fit) -> str:
    """The decision class, and any tie that decided it."""
    counts = {genre: len(has & fit.relevant) for genre, has in fit.genres.items()}
    last = fit.favourites[-1]
    tied = [g for g in counts if g not in fit.favourites and counts[g] == counts[last]]
    members = commas(sorted(fit.D), "none")
    words = f"The class is the films that are {' + '.join(fit.favourites)}: {members}."
    return f"{words} {last} wins a tie with {commas(tied)} by coming first." if tied else words


def neighbours_step(fit: Fit, films: list[Item], state: dict) -> Element:
    """Whom each method asks, and what it predicts."""
    rows = []
    for v, s in neighbours(fit.similarities, len(fit.sets)).items():
        length = track(mark("rule", 50), bar("plain", 50, percent(s, -1, 1)))
        asked = [dot(m, "asked") if v in fit.neighbours[m] else None for m in METHODS]
        cells = [tag("td", each) for each in [signed(s), length, *asked]]
        if v not in fit.kept:
            cells[-1] = tag("td.note", "removed")
        rows.append(row(v, cells, look="neighbour"))
    for i in films:
        if fit.ratings[ACTIVE] and not state[f"{ACTIVE} {i}"]:
            cells = [tag(f"td.{m}", signed(fit.predict(m, i))) for m in METHODS]
            name = tag("th", f"Prediction for film {i}", scope="row", colspan=3)
            rows.append(tag("tr.prediction", name, cells))
    names = [tag("th", "Similarity", scope="col", colspan=2)]
    names += [tag(f"th.{m}", m, scope="col") for m in METHODS]
    return step(
        "Who is asked?",
        "Each method takes its k most similar candidates.",
        slider(state, "k", "Neighbours, k", str(state["k"]), min=1, max=len(fit.sets)),
        tag("table.asked", row("User", names), rows, aria_label="Neighbours and predictions"),
        says(neighbours_in_words(fit)),
    )


def neighbours_in_words(fit: Fit) -> str:
    """How the two neighbourhoods differ."""
    ubcf, cbcf = fit.neighbours["UBCF"], fit.neighbours["CBCF"]
    lost, gained = [v for v in ubcf if v not in cbcf], [v for v in cbcf if v not in ubcf]
    if not fit.ratings[ACTIVE]:
        return "The active user has no rating, so there is no mean to start a prediction from."
    if not cbcf:
        return f"CBCF has no candidate, so it predicts the mean, {mean(fit.ratings[ACTIVE]):.3f}."
    if not lost:
        return "Both methods ask the same users, so they predict the same."
    instead = f"asks {commas(gained)} instead" if gained else "has nobody else to ask"
    return f"CBCF gives up {commas(lost)}, however similar, and {instead}."


def leak_step(seen: Fit, unseen: Fit, film: Item, hide: bool) -> Element:
    """One known rating, predicted with and without the model's seeing it."""
    profile = seen.ratings[ACTIVE]
    options = {str(i): f"Film {i}, rated {r}" for i, r in profile.items()}
    controls = tag(
        "div.controls",
        menu("film", options, str(film), "The rating to predict"),
        pill("checkbox", "hide", "", hide, "Hide this rating"),
    )
    if len(profile) < 2:
        shown = [says("Give the active user two ratings: one to hide, and one to go on.")]
    else:
        shown = leak(seen, unseen, film, hide)
    hint = "A known rating shapes the mean and the similarities that predict it."
    return step("The leak.", hint, controls, shown)


def leak(seen: Fit, unseen: Fit, film: Item, hide: bool) -> list[Element]:
    """How far each prediction is from the truth."""
    truth = seen.ratings[ACTIVE][film]
    predictions = [fit.predict(m, film) for fit in (seen, unseen) for m in METHODS]
    low = round(min(1, *predictions))  # an unclipped prediction can leave the scale
    high = round(max(5, *predictions))
    ends = low - 0.5, high + 0.5
    rows, sentences = [], []
    for m in METHODS:
        before, now = seen.predict(m, film), (unseen if hide else seen).predict(m, film)
        true, old, new = [percent(r, *ends) for r in (truth, before, now)]
        marks = [bar(m, true, new), mark("rule", true), mark(f"dot.hollow.{m}", old)]
        line = track(marks, mark(f"dot.{m}", new))
        rows.append(row(m, tag(f"td.{m}", signed(now)), tag("td", line), look=m))
        was, miss = signed(abs(before - truth)), signed(abs(now - truth))
        sentences.append(f"{m} misses by {miss}" + (f", against {was} before." if hide else "."))
    axis = track([mark("tick", percent(r, *ends), str(r)) for r in range(low, high + 1)])
    names = tag("tr", tag("td"), tag("td"), tag("td", axis))
    lead = "With the rating hidden," if hide else "The model has seen the answer."
    legend = [("rule", "true rating"), ("plain", "prediction"), ("hollow", "before hiding")]
    return [
        tag("table.leak", names, rows, aria_label=f"Predictions for film {film}"),
        key(*legend if hide else legend[:2]),
        says(lead, *sentences),
    ]
