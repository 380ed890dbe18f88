import { element, host, labelled } from "./elements.js";

/** @import { Problem, Status } from "../documents.js" */
/** @import { Target } from "../targets.js" */
/** @import { Content } from "./elements.js" */

const FIRST_ROWS = 10;
// Colour is never the only sign.
const SIGNS = { GO: "✓", RESERVE: "!", ESCALADE: "?", NON_CONFORME: "✕", damaged: "✕", "waiver expired": "✕" };
/**
 * What the user opened or closed, which outlasts a redraw.
 * @type {Map<string, boolean>}
 */
const opened = new Map();

/**
 * The links inside belong to the repository at `root`.
 * @param {string} root
 * @param {Content[]} content
 */
export function inRepository(root, ...content) {
  const article = element("article", ...content);
  article.dataset.root = root;
  return article;
}

/**
 * @param {Target | undefined} target
 * @param {Content} content
 */
export function link(target, content) {
  const made = element(target ? "button.link" : "span", content);
  if (target) {
    made.onclick = () => host.postMessage({ root: made.closest("article")?.dataset.root ?? "", target });
  }
  return made;
}

/** @param {Status | "damaged" | "waiver expired"} state */
export function badge(state) {
  const sign = Object.assign(element("span", SIGNS[state]), { ariaHidden: "true" });
  return element(`span.badge.${toneOf(state)}`, sign, ` ${state}`);
}

/** @param {string} state */
export function toneOf(state) {
  return state === "waiver expired" ? "expired" : state;
}

/**
 * @param {string} title
 * @param {Content[]} content
 */
export function section(title, ...content) {
  return labelled(title, element("section", element("h2", title), ...content));
}

/**
 * @param {string} key
 * @param {boolean} startsOpen
 * @param {HTMLElement} details
 */
export function foldable(key, startsOpen, details) {
  details.toggleAttribute("open", opened.get(key) ?? startsOpen);
  details.querySelector("summary")?.addEventListener("click", () => opened.set(key, !details.hasAttribute("open")));
  return details;
}

/**
 * @param {Record<string, number>} columns each heading, with its share of the width in percent
 * @param {Content[][]} rows
 * @param {string} [empty]
 */
export function table(columns, rows, empty) {
  if (rows.length === 0) {
    return [empty && element("p.quiet", empty)];
  }
  const names = Object.keys(columns);
  const headings = names.map((name) => {
    const heading = element("th", name);
    heading.style.width = `${columns[name]}%`;
    return heading;
  });
  const lines = rows.map((cells) => element("tr", cells.map((content, index) => cell(names[index], content))));
  const made = element(names.length > 2 ? "table.stacked" : "table", element("thead", element("tr", headings)), element("tbody", lines));
  return [made, lines.length > FIRST_ROWS && showAll(names.join(), lines)];
}

/**
 * @param {string | undefined} heading
 * @param {Content} content
 */
function cell(heading, content) {
  const made = element("td", content);
  made.dataset.heading = heading;
  return made;
}

/**
 * @param {string} key
 * @param {HTMLElement[]} lines
 */
function showAll(key, lines) {
  const button = element("button.link.more");
  const draw = (/** @type {boolean} */ showsAll) => {
    opened.set(key, showsAll);
    lines.slice(FIRST_ROWS).forEach((line) => (line.hidden = !showsAll));
    Object.assign(button, { ariaExpanded: String(showsAll), textContent: showsAll ? "Show fewer" : `Show all ${lines.length}` });
  };
  button.onclick = () => draw(button.ariaExpanded !== "true");
  draw(opened.get(key) ?? false);
  return button;
}

/**
 * Text from a person or a model: any length, line breaks kept.
 * @param {Content[]} content
 */
export function quoted(...content) {
  return element("div.quoted", ...content);
}

/** @param {Content[]} content */
export function quiet(...content) {
  return element("span.quiet", ...content);
}

/** @param {(Problem & { ledger: string })[]} problems */
export function damage(problems) {
  const rows = problems.map(({ ledger, path, message }) => [link({ kind: "record", ledger, path }, path), quoted(message)]);
  const advice = element("p", "Run ", element("code", "crewgate verify"), " to see what changed. If a newer crewgate wrote the record, upgrade yours.");
  return rows.length > 0 && section("Damaged records", table({ Record: 45, Problem: 55 }, rows), advice);
}
