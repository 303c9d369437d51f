// Joins an explorer's controls to its view, which is Python. Nothing is worked out here.
{
  // The style hides a still as soon as this runs, so that the page does not jump later.
  document.documentElement.classList.add("explores");

  const tag = (name, attributes, ...children) => ({ name, attributes, children });

  // Make an element's children match the view's. Those that stay keep their focus, and can glide.
  function patch(parent, children) {
    const wanted = children.flat(Infinity);
    wanted.forEach((child, i) => {
      const [name, ...classes] = child?.name?.split(".") ?? ["#text"];
      let node = parent.childNodes[i];
      if (node?.nodeName.toLowerCase() !== name) {
        const space = name === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
        const fresh = name === "#text" ? new Text() : document.createElementNS(space, name);
        node ? node.replaceWith(fresh) : parent.append(fresh);
        node = fresh;
      }
      if (name !== "#text") update(node, { ...child.attributes, class: classes.join(" ") }, child.children);
      else if (node.data !== (child ?? "")) node.data = child ?? "";
    });
    while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  }

  function update(element, { value, checked, ...attributes }, children) {
    const wanted = new Map(Object.entries(attributes).map(([name, v]) => [name.replace("_", "-"), v]));
    for (const name of element.getAttributeNames()) {
      if (!wanted.has(name) && name !== "value") element.removeAttribute(name);
    }
    for (const [name, v] of wanted) {
      const text = typeof v === "object" ? JSON.stringify(v) : String(v);
      if (element.getAttribute(name) !== text) element.setAttribute(name, text);
    }
    patch(element, children);
    // Last, as a slider's limits and a menu's options must be there first.
    if (value !== undefined && element.value !== String(value)) element.value = value;
    if (checked !== undefined) element.checked = checked;
  }

  function start(box) {
    const packed = box.querySelector("script").textContent;
    const { start, first, program, note, folds_still: folds } = JSON.parse(packed);
    const panel = document.createElement("div");
    let state = start, showsStill = !folds, view;

    function draw(steps = JSON.parse(view(JSON.stringify(state)))) {
      const button = (name, words, more) => tag("button", { type: "button", name, ...more }, words);
      const still = folds ? button("still", "Still version and data", { aria_expanded: showsStill }) : null;
      const foot = tag("div.foot", {}, tag("span", {}, note), still, button("reset", "Reset"));
      const attributes = { class: "panel", role: "group", aria_label: "Explorer" };
      update(panel, attributes, [tag("div.steps", {}, steps), foot]);
      box.classList.toggle("shows-still", showsStill);
    }

    function run() {
      try {
        if (!view) {
          __BRYTHON__.runPythonSource(program);
          view = window.explorer(packed);
        }
        draw();
        box.dataset.state = "running";
      } catch (error) {
        box.dataset.state = "failed"; // the still takes over
        throw error;
      }
    }

    panel.addEventListener("input", ({ target: { name, type, value, checked } }) => {
      state = { ...state, [name]: type === "checkbox" ? checked : type === "range" ? Number(value) : value };
      run();
    });
    panel.addEventListener("click", ({ target }) => {
      if (target.localName !== "button") return;
      if (target.name === "still") showsStill = !showsStill;
      else state = target.name === "reset" ? start : JSON.parse(target.dataset.sets);
      run();
    });
    draw(first);
    box.prepend(panel);
    // Python takes a moment to start, so it waits until the reader is about a screen away.
    const approach = new IntersectionObserver((seen) => {
      if (!view && seen.some((each) => each.isIntersecting)) run();
    }, { rootMargin: "100%" });
    approach.observe(box);
  }

  addEventListener("DOMContentLoaded", () => document.querySelectorAll(".explorer").forEach(start));
}
