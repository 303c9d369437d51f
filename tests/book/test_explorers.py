"""The explorers in a real browser: move their controls, and hold the page to the library."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from test_explorer_views import texts

import roughlib as rl
from _ext import explorers as extension
from roughlib.book import contents, explorers, table_of

PAGES = {
    "index": ["headline"],
    "chapters/toy_covering": ["covering"],
    "chapters/cbcf_fair_test": ["headline"],
    "chapters/cbcf_readings": ["readings"],
    "chapters/nrstu_rules": ["granules", "rules"],
    "chapters/nrstu_readings": ["readings"],
}
# What a reader would use, for all controls at once: Playwright's own calls take 50 ms each.
MOVE = """(box, changes) => Object.entries(changes).forEach(([name, value]) => {
    const all = [...box.querySelectorAll("input, select")].filter(e => e.name === name);
    const control = all.find(e => e.type !== "radio" || e.value === String(value));
    if (control.type === "radio") control.checked = true;
    else control[control.type === "checkbox" ? "checked" : "value"] = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
})"""
CELLS = """rows => rows.map(row => [...row.children].map(cell => ({
    text: cell.querySelector("select")?.value ?? cell.textContent,
    look: [...cell.classList],
    mark: cell.querySelector("[role=img]")?.ariaLabel ?? "",
})))"""

CONTROLS = """all => all.map(e => [
    e.ariaLabel || e.labels[0]?.textContent || e.textContent, e.offsetWidth, e.offsetHeight,
])"""


class Explorer:
    def __init__(self, page, view):
        self.box = page.locator(f".explorer[data-view={view}]")
        self.box.scroll_into_view_if_needed()
        expect(self.box).to_have_attribute("data-state", "running", timeout=30_000)
        self.first = self.text()
        built = json.loads(self.box.locator("script").text_content())["first"]
        assert self.first == "".join(texts(built)), "Brython and CPython disagree"

    def move(self, changes):
        self.box.evaluate(MOVE, changes)

    def text(self, selector=".steps"):
        return " ".join(self.box.locator(selector).all_text_contents())

    def table(self, selector):
        rows = self.box.locator(selector).evaluate_all(CELLS)
        return {name["text"]: cells for name, *cells in rows}

    def reset(self):
        self.box.locator("button", has_text="Reset").dispatch_event("click")
        assert self.text() == self.first


def number(cell):
    return float(cell["text"].replace("−", "-"))


def near(value):
    return pytest.approx(value, abs=0.000501)


def toy_after(changes):
    toy = rl.load_toy()
    ratings = toy.ratings.set_index(["user", "item"])["rating"].to_dict()
    for name, rating in changes.items():
        if " " in name:
            user, film = name.split()
            ratings[user, int(film)] = float(rating or "nan")
    table = pd.Series(ratings).dropna().rename_axis(["user", "item"]).reset_index(name="rating")
    return rl.Dataset(table, users=toy.users, items=toy.items)


def check_covering(explorer, changes):
    state, data = {"threshold": 3, "l": 2, "k": 3, "film": 4} | changes, toy_after(changes)
    asked = data.ratings["user"].eq("active") & data.ratings["item"].eq(state["film"])
    unrated = data.items.index.difference(data.ratings.query("user == 'active'")["item"])
    seen = data.select(~asked) if state.get("hide") else data
    models = {
        "UBCF": rl.UBCF(state["k"], clip=False).fit(seen),
        "CBCF": rl.CBCF(state["k"], state["threshold"], rl.TopAttributes(state["l"]), False),
    }
    cbcf, grid = models["CBCF"].fit(seen), explorer.table(".ratings tr")
    sets, kept = cbcf.covering("active"), list(cbcf.candidates("active"))
    inside = [int(cell["text"]) for cell in grid["Film"] if "inside" in cell["look"]]
    assert inside == list(cbcf.class_of("active"))
    for v, members in sets.items():
        look = "kept" if v in kept else "removed"
        assert {i for i, cell in enumerate(grid[v], 1) if look in cell["look"]} == members
        larger = ", ".join(w for w in kept if members < sets[w])
        fate = "kept" if v in kept else f"inside {larger}" if members else "empty"
        assert grid[v][-1]["text"] == fate
    rows, leak = explorer.table(".asked tr"), explorer.table(".leak tr")
    for column, (method, model) in zip([-2, -1], models.items()):
        chosen = [v for v in rows if v in sets and rows[v][column]["mark"]]
        assert chosen == list(model.neighbours("active").index)
        predicted = model.predict(pd.DataFrame({"user": "active", "item": unrated}))
        assert [number(rows[f"Prediction for film {i}"][column]) for i in unrated] == near(
            predicted
        )
        assert number(leak[method][0]) == near(model.predict(data.ratings[asked]).item())
    assert [number(rows[v][0]) for v in sets] == near(models["UBCF"].similarities("active").values)


def test_the_covering_follows_the_library(page):
    page.goto("chapters/toy_covering.html")
    explorer, rng = Explorer(page, "covering"), np.random.default_rng(0)
    films, users = range(1, 9), ["U1", "U2", "U3", "U4", "U5", "active"]
    assert "CBCF gives up U2, however similar, and asks U5 instead." in explorer.first
    cases = [
        ({}, "Reduction keeps U1, U3, U5."),
        ({"hide": True}, "UBCF misses by 1.945, against 0.662 before."),
        ({"l": 3}, "Drama wins a tie with Horror, Musical"),
        ({"l": 5}, "CBCF has no candidate, so it predicts the mean, 3.167."),
        ({"k": 5, "threshold": 5}, "has nobody else to ask"),
        ({f"U1 {i}": "" for i in films}, "Reduction keeps U2, U3, U5."),
        ({f"U2 {i}": r for i, r in zip(films, "34254543")}, "keeps U1, U2, U3, U5."),  # U1's twin
        (
            {f"active {i}": "2" for i in films},
            "misses by 0.000",
        ),  # none relevant, all similarities 0
    ]
    for _ in range(5):
        edits = {
            f"{rng.choice(users)} {rng.choice([1, 2, 3, 5, 6, 7, 8])}": rng.choice(
                [*"12345", ""]
            ).item()
            for _ in range(4)
        }
        sliders = dict(zip(["threshold", "l", "k"], rng.integers(1, [6, 3, 6]).tolist()))
        cases.append((edits | sliders | {"hide": bool(rng.integers(2))}, "Reduction keeps"))
    for changes, sentence in cases:
        explorer.move(changes)
        check_covering(explorer, changes)
        assert sentence in explorer.text(".says")
        explorer.reset()
    explorer.move({f"active {i}": "" for i in films[1:]} | {"hide": True})
    assert "no mean to start a prediction from" in explorer.text(".says")
    explorer.move({"active 1": ""})
    assert "Give the active user two ratings" in explorer.text(".says")
    assert "Prediction" not in explorer.text()


def test_the_headline_shows_the_fair_tests_errors_from_a_file(browser, site):
    errors = table_of(contents.locate("cbcf_fair_test"), "protocols").dropna(subset="k")
    errors = errors.query("protocol != 'Published'").pivot(
        index=["protocol", "k"], columns="method", values="mae"
    )
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((site / "index.html").as_uri())
    explorer = Explorer(page, "headline")
    assert "At the paper's k = 60 this protocol meets the published errors" in explorer.first
    for protocol, rows in errors.groupby("protocol"):
        for place in [0, 3, len(rows) - 1]:
            explorer.move({"protocol": protocol, "k": place})
            ours = re.findall(r"0\.\d+", explorer.text(".says"))[:2]
            assert list(map(float, ours)) == near(rows.iloc[place][["UBCF", "CBCF"]].tolist())
        crossings = (np.diff(np.sign(rows["UBCF"] - rows["CBCF"])) != 0).sum()
        assert explorer.box.locator(".crossing").count() == crossings > 0
    assert explorer.text(".slider b") == "everyone"
    explorer.reset()
    page.close()
    assert all(url.startswith(site.as_uri()) for url in asked)


def check_granules(explorer, changes):
    explorer.move(changes)
    state = {"radius": 0.15, "support": 0.3, "confidence": 0.6} | changes
    users = pd.DataFrame({"age": [20, 24, 29, 38, 42, 60]}, ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"])
    films = pd.DataFrame({"year": [1990, 1995, 2000, 1960, 1964]}, list("ABCDE"))
    likes = pd.Series(["A", "B", "C|D", "D", "C|E", "E"], users.index).str.get_dummies()
    Y = np.array([state.get(f"Y {film}", film in "ABC") for film in films.index])
    granules, rows = rl.Granules(users, state["radius"]), explorer.table(".granules tr")
    for user, sets in rl.approximations(granules, likes, Y).iterrows():
        region = "positive" if sets["lower"] else "boundary" if sets["upper"] else "negative"
        assert rows[user][0]["text"] == ", ".join(granules.members(user))
        assert rows[user][-1]["text"] == region
    ratings = likes.rename_axis(index="user", columns="item").stack().reset_index(name="rating")
    supports = dict.fromkeys(["user_support", "item_support"], state["support"])
    model = rl.NRSTU(state["radius"], mapping="rated", confidence=state["confidence"], **supports)
    rules = model.fit(rl.Dataset(ratings.query("rating == 1"), users=users, items=films)).rules_
    shown = {
        (user, film): np.divide(*map(int, re.findall(r"\d+", cell["text"])))
        for user, cells in zip(users.index, explorer.table(".pairs tr:has([scope=row])").values())
        for film, cell in zip(films.index, cells)
        if "passes" in cell["look"]
    }
    assert shown == pytest.approx(rules.set_index(["user", "item"])["confidence"].to_dict())
    return len(shown)


def check_new_user(explorer, model, user):
    explorer.move(user)
    data, rules = model.data_, model.rules_.query("positive")
    (strength,) = model.strength(pd.DataFrame([user], ["new"]), data.items)
    counts = data.ratings["item"].value_counts().reindex(data.items.index, fill_value=0)
    films = pd.DataFrame({"strength": strength, "count": counts}).query("strength >= 0")
    top = films.sort_values(["strength", "count"], ascending=False, kind="stable")[:10]
    assert explorer.box.locator(".panel li").all_text_contents() == data.titles[top.index].tolist()
    centres = data.users.loc[rules["user"]]
    alike = centres["gender"].eq(user["gender"]) & centres["occupation"].eq(user["occupation"])
    fired = rules[(alike & (abs(centres["age"] - user["age"]) <= 0.15 * (73 - 7))).to_numpy()]
    kinds = explorer.table(".fired tr:has(td)").values()
    assert sum(int(cells[0]["text"].replace(",", "")) for cells in kinds) == len(fired)
    if len(fired):
        assert f"{len(fired):,} of {len(rules):,}" in explorer.text(".says")
        assert f"give: {len(films):,}." in explorer.text(".says")
        liked = model.sentences(fired[:1])[0].partition(")")[2]
        assert explorer.text(".reason").partition(")")[2].startswith(liked)
    else:
        assert "No rule fires" in explorer.text(".says")
    return len(fired)


def test_granules_and_rules_follow_the_library(page, movielens):
    page.goto("chapters/nrstu_rules.html")
    explorer, counts = Explorer(page, "granules"), []
    for changes in [
        {},
        {"radius": 0, "support": 0.15},
        {"radius": 0.1, "confidence": 0.5, "support": 0.2},  # Bo is just within Ann's reach
        {"radius": 0.125, "confidence": 1, "support": 0.5},
        {"radius": 0.45, "Y D": True, "Y A": False},
        {"radius": 1, "support": 1},
        {"support": 0.9} | {f"Y {film}": False for film in "ABC"},
    ]:
        counts.append(check_granules(explorer, changes))
        explorer.reset()
    assert (counts[0], counts[-2], counts[-1]) == (11, 30, 0)

    explorer, model = Explorer(page, "rules"), rl.NRSTU(confidence=0.45).fit(movielens)
    users = [(24, "M", "student"), (60, "F", "student"), (50, "M", "educator"), (73, "F", "doctor")]
    fired = [
        check_new_user(explorer, model, dict(zip(["age", "gender", "occupation"], user)))
        for user in users
    ]
    assert [count > 0 for count in fired] == [True, False, True, False]
    explorer.reset()


@pytest.mark.parametrize(
    ("chapter", "name", "shown", "place"),
    [
        ("cbcf_readings", "unseen", "MAE, CBCF − UBCF", 0),
        ("nrstu_readings", "gain-curve", "Gain over RSTU (%)", -1),
    ],
)
def test_a_reading_shows_the_chapters_number_and_verdict(page, chapter, name, shown, place):
    page.goto(f"chapters/{chapter}.html")
    explorer, table = Explorer(page, "readings"), table_of(contents.locate(chapter), name)
    choices = explorer.box.locator("input:checked").evaluate_all("all => all.map(e => e.name)")
    verdict = table.select_dtypes(bool).columns[-1]
    for _, row in table.groupby(verdict).sample(4, random_state=0).iterrows():
        explorer.move({choice: str(row[choice]) for choice in choices})
        value = explorer.box.locator(".value", has_text=shown).locator("b").text_content()
        digits = value.split()[0].replace("−", "-")
        assert float(digits) == round(row[shown], len(digits.partition(".")[2]))
        assert explorer.box.locator(".chip").nth(place).text_content() == (
            "holds" if row[verdict] else "fails"
        )
    explorer.box.get_by_role("button", name="Ours").click()
    assert explorer.text() == explorer.first
    last = explorer.box.locator(".claim").nth(-1)
    verdict, promise = (
        last.locator(".chip").text_content(),
        last.get_by_role("button").text_content(),
    )
    last.get_by_role("button").click()
    assert verdict != last.locator(".chip").text_content() == promise.split()[-1]
    verdicts = explorer.text(".chip")
    explorer.box.locator(".pill:has(.flips) input").first.check()
    assert explorer.text(".chip") != verdicts
    explorer.reset()


def test_only_a_page_with_an_explorer_has_its_scripts(site):
    for path in site.rglob("*.html"):
        html, name = path.read_text("utf-8"), path.relative_to(site).with_suffix("").as_posix()
        assert sorted(re.findall(r'data-view="(\w+)"', html)) == PAGES.get(name, [])
        assert (
            ("explorers/brython.js" in html) == ("explorers/explorer." in html) == (name in PAGES)
        )
    shipped = {path.name for path in (site / "_static/explorers").iterdir()}
    assert shipped == {"brython.js", "brython-licence.txt", "explorer.css", "explorer.js"}


def test_the_real_rules_ship_counts_and_titles_alone(site):
    page = BeautifulSoup((site / "chapters/nrstu_rules.html").read_bytes(), "html.parser")
    data = json.loads(page.select_one("[data-view=rules] script").text)["data"]
    assert set(data) == {"count", "ages", "case_of", "cases", "reasons", "titles"}
    assert {key for case in data["cases"] for key in case} == {"fired", "films", "kinds", "top"}
    assert min(int(reason.split()[0]) for reason in data["reasons"].values()) >= 0.02 * 943


def test_the_still_stands_in(browser, address):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(f"{address}index.html")
        expect(page.locator(".still img")).to_be_visible()
    with browser.new_page() as page:
        still, panel = page.locator(".still img"), page.locator(".panel")
        page.goto(f"{address}index.html")
        expect(panel).to_be_visible()
        expect(still).to_be_hidden()
        page.emulate_media(media="print")
        assert (panel.is_visible(), still.is_visible()) == (False, True)
        page.emulate_media(media="screen")
        page.get_by_role("button", name="Still version").click()
        expect(still).to_be_visible()
        page.route("**/brython.js*", lambda route: route.abort())
        page.reload()
        page.locator(".explorer").scroll_into_view_if_needed()
        expect(still).to_be_visible()
        expect(panel).to_be_hidden()


def test_a_link_to_a_still_shows_it(page):
    page.goto("chapters/cbcf_fair_test.html#cbcf-fair-test-protocols")
    expect(page.locator(".still img")).to_be_in_viewport()


def test_a_finger_or_a_keyboard_is_enough_on_a_dark_phone(browser, address):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "color_scheme": "dark"}
    with browser.new_page(**phone) as page:
        page.goto(f"{address}chapters/toy_covering.html")
        explorer = Explorer(page, "covering")
        explorer.box.get_by_label("Hide this rating").tap()
        assert "With the rating hidden" in explorer.text("[role=status]")
        explorer.box.get_by_role("slider", name="Threshold").focus()
        for key in ["ArrowRight", "ArrowRight", "Tab", "Home", "Tab", "5"]:  # each redraws
            page.keyboard.press(key)
        check_covering(explorer, {"hide": True, "threshold": 5, "l": 1, "active 1": "5"})
        expect(explorer.box.get_by_role("combobox", name="active, film 1")).to_be_focused()
        controls = explorer.box.locator("input, select, button").evaluate_all(CONTROLS)
        assert all(named and min(size) >= 24 for named, *size in controls)
        assert explorer.box.locator(".panel").evaluate("e => e.scrollWidth <= e.clientWidth")
        expect(explorer.box.locator("td.kept select").first).to_have_css("color", "rgb(20, 24, 30)")


def test_markup_in_a_chapters_words_stays_text(browser, tmp_path):
    words = "</script><img src=x onerror=alert(1)> $5 *off* \\(x\\)"
    table = pd.DataFrame({words: ["plain", words], "error": [1.0, 2.0], "holds": [True, False]})
    packed = explorers.readings(
        table, {words: {words: "plain"}}, {words: ("error", "holds")}, {"error": "g"}
    )
    extension.copy_assets(tmp_path)
    scripts = '<script src="explorer.js"></script><script src="brython.js"></script>'
    (tmp_path / "page.html").write_text(scripts + extension.around("", {"explorer": packed}))
    with browser.new_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        explorer = Explorer(page, "readings")
        explorer.move({words: words})
        assert explorer.text(".claim p") == f"fails {words}"
        assert page.locator("img").count() == 0
