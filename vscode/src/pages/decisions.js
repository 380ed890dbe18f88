/** What a human is asked to decide, and what was decided. */

import { findingTarget } from "../targets.js";
import { oneLine, place, ruleName } from "../text.js";
import { element } from "./elements.js";
import { link, quiet, quoted } from "./parts.js";

/** @import { Decision, Ruling, Summary } from "../documents.js" */

const OUTCOMES = { approve: "Approved", reject: "Rejected", answer: "Answered", revoke: "Revoked" };

/**
 * Every finding that one decision would cover.
 * @param {Summary} summary
 */
export function toDecide({ workflow, ledger, subject, reason, to_decide }, longest = Infinity) {
  const items = to_decide.map((finding) => {
    const { id, rule, module, path, message, rule_text } = finding;
    const written = link(module ? { kind: "rule", rule, module, in: { workflow, ledger } } : undefined, element("b", ruleName(finding)));
    const at = path && subject && link(findingTarget(finding, subject), place(finding));
    return element("li.item", quiet(id), " ", written, module && ` ${rule_text}`, " ", at, quoted(message.length > longest ? oneLine(message, longest) : message));
  });
  return items.length ? element("ul", items) : quoted(reason);
}

/** @param {Ruling} ruling */
export function outcomeOf({ choice, until }) {
  return `${OUTCOMES[choice]}${until ? ` until ${until}` : ""}`;
}

/** @param {Decision} decision */
export function covered({ covers, files }) {
  const items = covers.map((each) =>
    element(
      "div.item",
      element("b", ruleName(each)),
      ` ${place(each)}`,
      quoted(each.rule_text),
      each.requested_by && quoted(quiet(`Requested by ${each.requested_by}: ${each.request}`)),
    ),
  );
  return [...items, files.length > 0 && element("div.quiet", `Files: ${oneLine(files.join(", "), 500)}`)];
}

/** @param {Ruling} ruling */
export function grounds({ by, established, reason }) {
  return [quoted(reason), element("div.quiet", `${by} (${established})`)];
}
