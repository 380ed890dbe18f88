/** Builds the page from DOM nodes. Text is only ever appended as text. */

/** @typedef {Node | string | number | false | null | undefined} Piece */
/** @typedef {Piece | Piece[] | (Piece | Piece[])[]} Content */

export const host = acquireVsCodeApi();

/**
 * @param {string} name a tag and its classes, such as "div.card.GO"
 * @param {Content[]} content
 */
export function element(name, ...content) {
  const [tag = "", ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...content.flat(2).flatMap((piece) => (typeof piece === "string" ? dated(piece) : typeof piece === "number" ? String(piece) : piece || [])));
  return made;
}

/**
 * A browser would break a line at a date's hyphens.
 * @param {string} text
 * @returns {(Node | string)[]}
 */
function dated(text) {
  const pieces = text.split(/\b(\d{4}-\d\d-\d\d)\b/);
  return pieces.map((piece, index) => (index % 2 ? Object.assign(document.createElement("time"), { textContent: piece }) : piece)).filter(Boolean);
}

/**
 * @param {string} label for screen readers
 * @param {HTMLElement} made
 */
export function labelled(label, made) {
  return Object.assign(made, { ariaLabel: label });
}
