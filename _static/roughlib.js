// Aids to reading that CSS cannot give. Every page works without them.

// A line of code that wraps goes on under its own indentation.
function hangLines() {
  for (const pre of document.querySelectorAll("article .highlight pre")) {
    const texts = pre.textContent.split("\n");
    const lines = pre.innerHTML.replace(/\n$/, "").split("\n");
    const closed = (line) => line.split("<span").length === line.split("</span").length;
    if (!lines.every(closed)) continue;
    pre.innerHTML = lines.map((line, i) => {
      const indent = texts[i].length - texts[i].trimStart().length;
      return `<span class="code-line" style="--hang: ${indent + 2}ch">${line}\n</span>`;
    }).join("");
  }
}

// Whatever is too wide for the screen says so, until it has been scrolled to its end.
function markScrolling() {
  const mark = (box) => {
    const hidden = box.scrollWidth - box.clientWidth;
    box.classList.toggle("scrolls", hidden > 2);
    box.classList.toggle("more", hidden - box.scrollLeft > 2);
  };
  const resized = new ResizeObserver((changes) => changes.forEach(({ target }) => mark(target)));
  for (const box of document.querySelectorAll(".pst-scrollable-table-container, div.math > mjx-container, article pre")) {
    resized.observe(box);
    box.addEventListener("scroll", () => mark(box), { passive: true });
    document.fonts.ready.then(() => mark(box));
  }
}

// Paper cannot scroll, so what is too wide for it shrinks.
function fitToPage() {
  for (const wide of document.querySelectorAll("article table, div.math mjx-math")) {
    const room = wide.parentElement.clientWidth, needed = wide.getBoundingClientRect().width;
    if (needed > room + 1) wide.style.zoom = (0.98 * room) / needed;
  }
}

// A link to a folded table, or to an entry of the API, opens it.
function unfoldTarget() {
  const target = document.getElementById(location.hash.slice(1));
  const fold = target?.closest("details") ?? target?.querySelector(":scope > details.entry");
  if (!fold || fold.open) return;
  fold.open = true;
  target.scrollIntoView();
}

addEventListener("hashchange", unfoldTarget);
document.addEventListener("DOMContentLoaded", unfoldTarget);
// A link to the same page leaves a phone's drawer open.
document.addEventListener("click", ({ target }) => target.closest("dialog a[href]")?.closest("dialog").close());
document.addEventListener("DOMContentLoaded", hangLines);
addEventListener("load", () => Promise.resolve(window.MathJax?.startup?.promise).then(markScrolling));
