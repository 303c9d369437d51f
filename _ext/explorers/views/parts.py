"""The elements that every explorer is made of. The page builds them, so text is never markup."""

Element = dict[str, object]


def tag(name: str, /, *children: object, **attributes: object) -> Element:
    """An element such as "td.kept". A child is text, an element, a list of these, or None."""
    return {"name": name, "children": list(children), "attributes": attributes}


def step(title: str, hint: str, *children: object) -> Element:
    """One idea: what to try, the controls, and what they change."""
    words = tag("p.hint", tag("b", title), " ", hint)
    return tag("div.step", words, *children, role="group", aria_label=title)


def says(*sentences: str) -> Element:
    """What the picture shows, in words. A screen reader reads it out when it changes."""
    return tag("p.says", " ".join(filter(None, sentences)), role="status")


def slider(state: dict, name: str, label: str, shown: str, **limits: float) -> Element:
    """A slider for `state[name]`, which reads `shown`. The limits are min, max and step."""
    control = tag(
        "input", type="range", name=name, value=state[name], aria_valuetext=shown, **limits
    )
    words, comma, symbol = label.partition(", ")  # a lone l would read as a capital I
    named = tag("span", words, comma, tag("var", symbol))
    return tag("label.slider", named, tag("b", shown, aria_hidden="true"), control)


def menu(name: str, options: dict[str, str], chosen: str, label: str) -> Element:
    """A drop-down list. `options` gives each value's words."""
    items = [tag("option", words, value=value) for value, words in options.items()]
    return tag("select", items, name=name, value=chosen, aria_label=label)


def pill(kind: str, name: str, value: str, checked: bool, *words: object) -> Element:
    """A radio button or a check box, large enough for a finger."""
    control = tag("input", type=kind, name=name, value=value, checked=checked)
    return tag("label.pill", control, tag("span", *words))


def group(label: str, pills: list[Element]) -> Element:
    """Pills that belong together."""
    return tag("div.pills", tag("span", label), tag("div", pills), role="group", aria_label=label)


def choice(state: dict, name: str, label: str, options: list[str]) -> Element:
    """Radio buttons for `state[name]`."""
    return group(label, [pill("radio", name, o, o == state[name], o) for o in options])


def row(name: object, *cells: object, look: str = "") -> Element:
    """A table's row, under its name."""
    return tag(f"tr.{look}", tag("th", name, scope="row"), *cells)


def dot(look: str, meaning: str) -> Element:
    """A mark in a table, with words for those who cannot see it."""
    return tag(f"span.dot.{look}", role="img", aria_label=meaning)


def key(*entries: tuple[str, str]) -> Element:
    """A legend, from each mark's look and meaning."""
    marks = [tag("span", tag(f"span.dot.{look}"), words) for look, words in entries]
    return tag("p.key", marks, aria_hidden="true")


def percent(value: float, low: float, high: float) -> float:
    """Where a value lies on an axis, from 0 to 100. One that is off the axis is at its end."""
    return max(0, min(100, 100 * (value - low) / (high - low))) if high > low else 50


def mark(look: str, at: float, *children: object) -> Element:
    """A mark on a track, at so many percent of its length."""
    return tag(f"span.pin.{look}", *children, style=f"left: {at:.2f}%")


def bar(look: str, start: float, end: float) -> Element:
    """A bar on a track, between two places."""
    style = f"left: {min(start, end):.2f}%; width: {abs(end - start):.2f}%"
    return tag(f"span.bar.{look}", style=style)


def track(*marks: object) -> Element:
    """A horizontal axis. What it shows is always said in words too."""
    return tag("div.track", *marks, aria_hidden="true")


def commas(things: list | set | dict, empty: str = "nobody") -> str:
    """Things in a row."""
    return ", ".join(str(thing) for thing in things) or empty


def signed(value: float) -> str:
    """Three decimals, with a real minus sign."""
    return f"{round(value, 3) or 0:.3f}".replace("-", "−")
