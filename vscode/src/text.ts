/** Wording that the views share, and what keeps other people's text inert. */

import type { Finding, RuleName } from "./status";

const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Spells out control characters and the overrides that would reorder a line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string, limit = 200): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > limit ? `${line.slice(0, limit - 1)}…` : line;
}

/** Notifications make a link of `[a](command:b)`, and pickers an icon of `$(a)`. */
export function withoutMarkup(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function ruleName({ module, rule }: RuleName): string {
  return module ? `${module}/${rule}` : rule;
}

export function place({ path, line }: Finding): string {
  return `${path ?? ""}${line ? `:${line}` : ""}`;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

export function messageOf(error: unknown): string {
  return printable(error instanceof Error ? error.message : String(error));
}
