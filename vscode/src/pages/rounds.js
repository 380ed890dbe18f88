import { sameRule } from "../status.js";
import { findingTarget } from "../targets.js";
import { place, ruleName, shortCommit } from "../text.js";
import { element } from "./elements.js";
import { gateName } from "./flow.js";
import { badge, foldable, link, quiet, quoted, table } from "./parts.js";

/** @import { Check, VerdictStep } from "../documents.js" */

/**
 * One verdict, with its findings and evidence.
 * @param {VerdictStep} step
 * @param {string} ledger
 * @param {boolean} isLatest
 */
export function round({ path, verdict, rules }, ledger, isLatest) {
  const { pmo_verdict, subject, findings, waived } = verdict;
  const { setup, checks = [] } = verdict.dossier.evidence ?? {};
  const rows = [...findings, ...waived].map((finding) => {
    const written = rules.find((rule) => sameRule(rule, finding));
    return [
      waived.includes(finding) ? quiet("waived") : badge(finding.status),
      link(written && { kind: "file", ...written }, ruleName(finding)),
      quoted(
        finding.path && element("div", link(findingTarget(finding, subject), place(finding))),
        finding.message,
        finding.lapsed && element("div.quiet", `An earlier decision lapsed: ${finding.lapsed.why}`),
      ),
      finding.agent,
    ];
  });
  const details = element(
    `details.card.round.${pmo_verdict.status}`,
    element("summary", badge(pmo_verdict.status), ` ${gateName(verdict)}`, quiet(` · ${verdict.date} · ${shortCommit(subject.head)}`)),
    table({ Status: 23, Rule: 20, Finding: 44, Agent: 13 }, rows, pmo_verdict.reason),
    (setup ? [setup, ...checks] : checks).map((check) => foldable(`${path} ${check.name}`, false, evidence(check))),
    element("p", link({ kind: "record", ledger, path }, path)),
  );
  return foldable(path, isLatest, details);
}

/** @param {Check} check */
function evidence({ name, command, exit_code, output }) {
  const failure = exit_code === undefined ? "timed out" : `failed with exit code ${exit_code}`;
  const summary = element("summary", `The check ${name} ${exit_code === 0 ? "passed" : failure}`);
  return element("details.evidence", summary, element("pre", `$ ${command}\n${output}`));
}
