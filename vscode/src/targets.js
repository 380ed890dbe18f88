/** All that a click can ask for. Each only opens something. */

/** @import { Finding, RuleName, Subject, Summary, WorkflowName } from "./documents.js" */

/**
 * @typedef {({ kind: "workflow" } & WorkflowName)
 *   | { kind: "record"; ledger: string; path: string }
 *   | { kind: "file"; commit: string; path: string; line?: number | null; before?: string }
 *   | { kind: "story"; commit: string; path: string }
 *   | ({ kind: "rule"; in?: WorkflowName } & RuleName)
 *   | { kind: "diff"; title: string; from: string; to: string; paths?: string[] }
 *   | { kind: "forge"; url: string }} Target
 */

/** @typedef {{ root: string; target: Target }} Request */

/**
 * @param {WorkflowName} name
 * @returns {Target}
 */
export function workflowTarget({ workflow, ledger }) {
  return { kind: "workflow", workflow, ledger };
}

/**
 * @param {Finding} finding
 * @param {Subject} subject
 * @returns {Target | undefined}
 */
export function findingTarget({ path, line }, subject) {
  return path ? { kind: "file", commit: subject.head, path, line, before: subject.merge_base ?? subject.base } : undefined;
}

/**
 * @param {Summary} summary
 * @returns {Target | undefined}
 */
export function storyTarget({ story, subject }) {
  return story && subject ? { kind: "story", commit: subject.head, path: story.path } : undefined;
}

/** @typedef {{ label: string; icon: string; target: Target }} Shortcut */

/**
 * @param {Summary} row
 * @returns {Shortcut[]}
 */
export function shortcuts(row) {
  const { ledger, path, links } = row;
  /** @type {[string, string, Target | undefined][]} */
  const all = [
    ["Verdict YAML", "file-code", path ? { kind: "record", ledger, path } : undefined],
    ["Story", "book", storyTarget(row)],
    [`Pull request #${row.subject?.pull_request ?? ""}`, "git-pull-request", forge(links.pull_request)],
    ["Escalation issue", "issues", forge(links.issue)],
  ];
  return all.flatMap(([label, icon, target]) => (target ? [{ label, icon, target }] : []));
}

/**
 * @param {string | undefined} url
 * @returns {Target | undefined}
 */
function forge(url) {
  return url ? { kind: "forge", url } : undefined;
}
