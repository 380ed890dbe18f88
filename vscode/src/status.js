/** Questions that both the extension and its pages ask of a status. */

/** @import { Detail, RuleName, Summary } from "./documents.js" */

export const STATUSES = /** @type {const} */ (["ESCALADE", "NON_CONFORME", "RESERVE", "GO"]);

/**
 * A verdict that rests on a waiver no longer holds once that has ended.
 * @param {Summary} summary
 */
export function stateOf({ status, waiver_expired, has_lapsed }) {
  return has_lapsed && waiver_expired ? "waiver expired" : (status ?? "damaged");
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
