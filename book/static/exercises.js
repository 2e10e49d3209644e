// Answer boxes and quizzes. helpers/publishing/pages.py leaves the marks that they grow from.
"use strict";
{
  const PROMPTS = {
    number: "a number",
    word: "a word",
    set: "a set: put commas between its members, or {} for none",
    list: "a list: put commas between its values",
  };

  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };

  // The numbers that some text can mean: 1,900 is read the English and the continental way, and
  // 25% as 0.25 and as 25.
  const readings = (typed) => {
    const text = typed.toLowerCase().replaceAll("−", "-").replace(/\s/g, "");
    if (text.endsWith("%")) return readings(text.slice(0, -1)).flatMap((n) => [n / 100, n]);
    const [top, bottom, ...more] = text.split("/");
    if (bottom !== undefined && !more.length) {
      return readings(top).flatMap((a) => readings(bottom).map((b) => a / b));
    }
    const spellings = [text.replace(",", ".").replace(/inf(inity)?$/, "Infinity")];
    if (/^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text)) spellings.push(text.replaceAll(",", ""));
    return spellings.filter(Boolean).map(Number).filter((n) => !Number.isNaN(n));
  };

  const unquoted = (text) => text.replace(/^[\s"'‘“]+|[\s"'’”]+$/g, "");

  // The twin of Key._matches in helpers/exercises/key.py, for answers that are typed.
  const matches = (typed, expected, { kind, tolerance }) => {
    const same = (text, item) => {
      const wanted = Number(item.replace("inf", "Infinity"));
      if (Number.isNaN(wanted)) return text === item;
      const slack = kind === "set" ? 0 : tolerance;
      return readings(text).some((n) => n === wanted || Math.abs(n - wanted) <= slack);
    };
    if (kind === "word") return unquoted(typed).toLowerCase() === expected[0].toLowerCase();
    if (kind === "number") return same(typed, expected[0]);
    const given = typed
      .replace(/^set\(\)$|^[{[(]|[}\])]$/g, "")
      .split(expected.some((item) => item.includes(" ")) ? /[,;]/ : /[,;\s]/)
      .map(unquoted)
      .filter(Boolean);
    if (kind === "list") {
      return given.length === expected.length && given.every((text, i) => same(text, expected[i]));
    }
    return (
      given.every((text) => expected.some((item) => same(text, item))) &&
      expected.every((item) => given.some((text) => same(text, item)))
    );
  };

  // A form whose verdict is also read out. `judge` returns the verdict's words and its kind.
  const form = (fields, label, judge) => {
    const verdict = element("div", { className: "verdict", role: "status" });
    const button = element("button", { ariaLabel: `Check ${label}` }, "Check");
    const show = (kind, ...words) => {
      verdict.dataset.kind = kind;
      verdict.replaceChildren(...words);
    };
    const onsubmit = (event) => {
      event.preventDefault();
      show(...judge());
    };
    const oninput = () => show("");
    return element("form", { autocomplete: "off", onsubmit, oninput }, ...fields, button, verdict);
  };

  for (const box of document.querySelectorAll("div.answer")) {
    const { exercise } = box.dataset;
    const rules = JSON.parse(box.dataset.rules);
    const id = `answer-${exercise}`;
    const input = element("input", { id, type: "text", spellcheck: false, autocapitalize: "off" });
    const prompt = `Your answer to ${exercise} (${PROMPTS[rules.kind]})`;
    const judge = () => {
      const typed = input.value.trim();
      if (["", "...", "…"].includes(typed)) return ["", "Not answered yet: type it in the box."];
      const place = rules.known.findIndex(([expected]) => matches(typed, expected, rules));
      return [place === 0 ? "right" : "wrong", rules.known[place]?.[1] ?? rules.otherwise];
    };
    const fields = [element("label", { htmlFor: id }, prompt), input];
    box.append(form(fields, `exercise ${exercise}`, judge));
  }

  // A screen reader should say "Show the solution", not the theme's "Toggle hidden content".
  document.querySelectorAll(".cell summary").forEach((fold) => fold.removeAttribute("aria-label"));

  // The contents of a list item, which Sphinx wraps in a paragraph.
  const words = (item) => [...(item.querySelector("p") ?? item).childNodes];

  document.querySelectorAll("div.quiz").forEach((quiz, number) => {
    const choices = [...quiz.querySelectorAll(":scope > ul > li")];
    const reasons = [...quiz.querySelectorAll("details li")];
    const radios = choices.map(() => element("input", { type: "radio", name: "choice" }));
    const fieldset = element(
      "fieldset",
      {},
      element("legend", {}, ...words(quiz.querySelector("p"))),
      ...quiz.querySelectorAll(":scope > :not(p:first-child, ul, details)"),
      ...choices.map((choice, i) =>
        element("label", {}, radios[i], element("span", {}, ...words(choice))),
      ),
    );
    const judge = () => {
      const reason = reasons[radios.findIndex((radio) => radio.checked)];
      if (!reason) return ["", "Not answered yet: choose one."];
      const [first, ...rest] = words(reason).map((node) => node.cloneNode(true));
      const opening = first.textContent.replace(/^[A-Z]\. /, "");
      return [opening.startsWith("Right.") ? "right" : "wrong", opening, ...rest];
    };
    quiz.replaceChildren(form([fieldset], `question ${number + 1}`, judge), quiz.querySelector("details"));
  });
}
