// Search by passage, in place of Sphinx's search by page, which shows no excerpt without a server.
// PASSAGES comes from helpers/publishing/sphinx_extension.py; Search, Stemmer and stopwords from Sphinx.
"use strict";
{
  const WORD = /([\p{L}\p{N}]+(?:\.\d+)?)/u;
  const EXCERPT = { before: 80, length: 260 }; // letters
  const MOST_HITS = 60;

  const stemmer = new Stemmer();
  const stems = new Map();
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const stem = (word) => {
    if (!stems.has(word)) stems.set(word, stemmer.stemWord(plain(word)));
    return stems.get(word);
  };
  const wordsOf = (text) => text.split(WORD).filter((_, i) => i % 2);
  // A short term must be the whole word, or "EM" would find "empty".
  const isHit = (word, term) =>
    stem(word) === stem(term) || (term.length > 3 && plain(word).startsWith(term));
  const countTerms = (text, terms) => {
    const words = wordsOf(text);
    return terms.filter((term) => words.some((word) => isHit(word, term))).length;
  };

  const sections = [];
  for (const [page, passages] of Object.entries(PASSAGES)) {
    for (const [id, tag, text] of passages) {
      const heading = text.replace(/^(?:class |exception )?([\w.]+)\(.*/, "$1"); // of a signature
      const isHeading = /^(h\d|dt)$/.test(tag);
      if (isHeading) sections.push({ page, title: passages[0][2], heading, id, passages: [] });
      else sections.at(-1).passages.push({ id, text, isCode: tag === "div" });
    }
  }

  // A section's best passage, if the section holds every term.
  const hitIn = (section, terms, phrase) => {
    const all = [section.heading, ...section.passages.map(({ text }) => text)].join(" ");
    if (countTerms(all, terms) < terms.length) return [];
    const worth = (text) => countTerms(text, terms) / terms.length + plain(text).includes(phrase);
    const scored = section.passages.map((passage) => ({ ...passage, worth: worth(passage.text) }));
    const best = scored.toSorted((a, b) => b.worth - a.worth || a.isCode - b.isCode)[0];
    const mentions = scored.filter((passage) => passage.worth >= 1).length;
    // A heading counts most, and the more so the less else it says.
    const inHeading = worth(section.heading) * (2 + 2 / wordsOf(section.heading).length);
    const score = inHeading + (best?.worth ?? 0) + Math.min(mentions, 5) / 5;
    const opens = !best?.worth || countTerms(section.heading, terms) === terms.length;
    const { id, text } = opens ? { id: section.id, text: scored[0]?.text ?? "" } : best;
    return [{ ...section, id, text, score }];
  };

  const excerpt = (text, terms) => {
    const marked = (word) => terms.some((term) => isHit(word, term));
    const first = [...text.matchAll(new RegExp(WORD, "gu"))].find(([word]) => marked(word));
    const start = text.lastIndexOf(" ", (first?.index ?? 0) - EXCERPT.before) + 1;
    const end = text.indexOf(" ", start + EXCERPT.length);
    const cut = `${start ? "… " : ""}${end < 0 ? text.slice(start) : `${text.slice(start, end)} …`}`;
    const paragraph = Object.assign(document.createElement("p"), { className: "context" });
    for (const [i, piece] of cut.replace(/\\[()]/g, "").split(WORD).entries()) {
      const mark = i % 2 && marked(piece) && document.createElement("mark");
      paragraph.append(mark ? Object.assign(mark, { textContent: piece }) : piece);
    }
    return paragraph;
  };

  Search.performSearch = (query) => {
    const phrase = plain(query).replaceAll('"', "").trim();
    const telling = wordsOf(phrase).filter((word) => !stopwords.includes(word));
    const terms = telling.length ? telling : wordsOf(phrase);
    const hits = terms.length ? sections.flatMap((section) => hitIn(section, terms, phrase)) : [];
    const results = document.getElementById("search-results");
    results.innerHTML = '<p class="search-summary" role="status"></p><ul class="search"></ul>';
    const found = `${hits.length} ${hits.length === 1 ? "passage" : "passages"} found.`;
    results.firstChild.textContent = !hits.length
      ? "Nothing found. Check the spelling, or try fewer words."
      : found + (hits.length > MOST_HITS ? ` Here are the best ${MOST_HITS}.` : "");
    for (const hit of hits.toSorted((a, b) => b.score - a.score).slice(0, MOST_HITS)) {
      const link = Object.assign(document.createElement("a"), {
        href: `${hit.page}.html#${hit.id}`,
        textContent: hit.heading === hit.title ? hit.title : `${hit.title} › ${hit.heading}`,
      });
      results.lastChild.appendChild(document.createElement("li")).append(link, excerpt(hit.text, terms));
    }
  };
}
