/** Questions that both the extension and its pages ask of a status. */

/** @import { Detail, RuleName, Summary } from "./documents.js" */

export const STATUSES = /** @type {const} */ (["ESCALADE", "NON_CONFORME", "RESERVE", "GO"]);

/**
 * A verdict that rests on an expired waiver no longer holds.
 * @param {Summary} summary
 */
export function stateOf({ status, waiver_expired, needs_human }) {
  return waiver_expired && !needs_human ? "waiver expired" : (status ?? "damaged");
}

/** @param {Detail} detail */
export function verdictSteps(detail) {
  return detail.history.filter((step) => "verdict" in step);
}

/**
 * @param {RuleName} one
 * @param {RuleName} other
 */
export function sameRule(one, other) {
  return one.rule === other.rule && (one.module ?? null) === (other.module ?? null);
}
