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
  made.append(...content.flat(2).flatMap((piece) => (typeof piece === "number" ? String(piece) : piece || [])));
  return made;
}

/**
 * @param {string} label for screen readers
 * @param {HTMLElement} made
 */
export function labelled(label, made) {
  return Object.assign(made, { ariaLabel: label });
}
