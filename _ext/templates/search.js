// Search by section. Sphinx's language_data.js gives `Stemmer` and `stopwords`.
(() => {
  const WORD = /[\p{L}\p{N}_]+/gu;  // a name such as with_user is one word
  const stemmer = new Stemmer(), stems = new Map();

  // One spelling for "neighbour" and "neighbor", "normalise" and "normalize", and so on.
  const spelt = (word) => word.toLowerCase()
    .replace(/(?<=..)our/, "or").replace(/(?<=..[iy])z/, "s").replace(/logue/, "log")
    .replace(/centre(?=s?$)|centr(?=ed|ing)/, "center").replace(/licence/, "license")
    .replace(/artefact/, "artifact").replace(/ll(?=ed$|ing$)/, "l");
  const stem = (word) => {
    if (!stems.has(word)) stems.set(word, stemmer.stemWord(spelt(word)));
    return stems.get(word);
  };
  const words = (text) => text.match(WORD) ?? [];
  // Stems make "reduct" and "reduction" one word, so a term is matched as a phrase.
  const phrase = (text) => words(text).map((word) => spelt(word).replace(/s$/, "")).join(" ");

  const query = new URLSearchParams(location.search).get("q") ?? "";
  const telling = words(query).filter((word) => !stopwords.includes(word.toLowerCase()));
  const wanted = (telling.length ? telling : words(query)).map(stem);
  const matches = (word, want) => stem(word) === want || (want.length > 3 && spelt(word).startsWith(want))
    || (word.includes("_") && word.split("_").some((part) => matches(part, want)));
  const isWanted = (word) => wanted.some((want) => matches(word, want));

  function score(section) {
    let total = 0;
    for (const want of wanted) {
      const count = (text) => words(text).filter((word) => matches(word, want)).length;
      const own = 10 * count(section.title) + Math.min(count(section.text), 5) + Math.min(count(section.code), 1);
      if (!own && !count(section.page)) return 0;
      total += own;
    }
    if (section.defines.split("|").map(phrase).includes(phrase(query))) total += 100;
    if (phrase(section.title) === phrase(query)) total += 50;
    return total;
  }

  function snippet(text) {
    const found = [...text.matchAll(WORD)].filter(([word]) => isWanted(word));
    const best = found.find(([word]) => phrase(word) === phrase(query)) ?? found[0];
    const start = best?.index > 90 ? text.indexOf(" ", best.index - 90) + 1 : 0;
    const end = text.length - start > 240 ? text.lastIndexOf(" ", start + 240) : text.length;
    const shown = (start ? "… " : "") + text.slice(start, end) + (end < text.length ? " …" : "");
    return shown.split(/([\p{L}\p{N}_]+)/u).map((part) => (isWanted(part) ? element("mark", part) : part));
  }

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  const sections = JSON.parse(document.getElementById("sections").textContent);
  const found = sections.map((section) => ({ ...section, score: score(section) }))
    .filter((section) => wanted.length && section.score).sort((a, b) => b.score - a.score);
  for (const { page, title, url, text } of found) {
    const link = Object.assign(element("a", page === title ? page : `${page} › ${title}`), { href: url });
    const context = Object.assign(element("p", ...snippet(text)), { className: "context" });
    document.querySelector("ul.search").append(element("li", link, context));
  }
  for (const field of document.querySelectorAll("input[name=q]")) field.value = query;
  if (query) {
    document.querySelector("#search-results p").textContent =
      found.length ? `Found in ${found.length} section${found.length > 1 ? "s" : ""}.` : "No section has all of these words.";
  }
})();
