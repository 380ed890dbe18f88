/** Wording that the views share, and what keeps other people's text inert. */

/** @import { LiveRun, RuleName } from "./documents.js" */

const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/**
 * Spells out control characters and the overrides that would reorder a line.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(UNPRINTABLE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** @param {string} text */
export function oneLine(text, limit = 200) {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > limit ? `${line.slice(0, limit - 1)}…` : line;
}

/**
 * Notifications make a link of `[a](command:b)`, and pickers an icon of `$(a)`.
 * @param {string} text
 */
export function withoutMarkup(text) {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {RuleName} rulename */
export function ruleName({ module, rule }) {
  return module ? `${module}/${rule}` : rule;
}

/** @param {{ path?: string | null; line?: number | null }} finding */
export function place({ path, line }) {
  return `${path ?? ""}${line ? `:${line}` : ""}`;
}

/** @param {string} commit */
export function shortCommit(commit) {
  return commit.slice(0, 7);
}

/** @param {unknown} error */
export function messageOf(error) {
  return printable(error instanceof Error ? error.message : String(error));
}

/**
 * JSON from crewgate, with every text made printable.
 * @param {string} json
 */
export function parsed(json) {
  return JSON.parse(json, (_, value) => (typeof value === "string" ? printable(value) : value));
}

/** @param {LiveRun["tasks"][number]} task */
export function progressOf({ state, tokens }) {
  return state === "working" && tokens ? `working, ${counted(tokens, "token")}` : state.replaceAll("-", " ");
}
