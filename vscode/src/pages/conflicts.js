import { element } from "./elements.js";
import { link, quiet, quoted } from "./parts.js";

/** @import { Conflict } from "../documents.js" */
/** @import { Target } from "../targets.js" */

/**
 * Every position whole, side by side.
 * @param {Conflict} conflict
 */
export function positions(conflict) {
  const { kind, open, paths } = conflict;
  const comparison = comparisonOf(conflict);
  const title = kind === "merge" ? `Merge conflict in ${paths.join(", ")}` : "Question";
  return element(
    "div.conflict",
    element("p", title, quiet(` · ${open ? "open" : "not waiting"} `), comparison && link(comparison, "Compare the versions")),
    element("div.positions", conflict.positions.map(({ agent, text }) => element("div.card", element("b", agent), quoted(text)))),
  );
}

/**
 * @param {Conflict} conflict
 * @returns {Target | undefined}
 */
function comparisonOf({ paths, positions }) {
  const [one] = positions;
  const other = positions.find(({ agent }) => agent !== one?.agent);
  if (paths.length === 0 || !one?.commit || !other?.commit) {
    return undefined;
  }
  return { kind: "diff", title: `${one.agent} ↔ ${other.agent}`, from: one.commit, to: other.commit, paths };
}
