/** The side bar's rows. Labels and tooltips are plain strings, which VS Code shows as they are. */

import * as vscode from "vscode";
import { stateOf } from "../status.js";
import { findingTarget, shortcuts, workflowTarget } from "../targets.js";
import { oneLine, place, progressOf, ruleName } from "../text.js";

/** @import { Repository } from "../ledger/repository.js" */
/** @import { Row } from "../ledger/workspace.js" */
/** @import { Finding, LiveRun, Status } from "../documents.js" */
/** @import { Target } from "../targets.js" */

/** @typedef {vscode.TreeItem & { children?: () => Node[] }} Node */

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const LOOKS = /** @type {const} */ ({
  ESCALADE: ["person", "charts.purple"],
  NON_CONFORME: ["error", "charts.red"],
  RESERVE: ["warning", "charts.yellow"],
  GO: ["pass", "charts.green"],
  "waiver expired": ["history", "charts.red"],
  damaged: ["question", "charts.red"],
});

/**
 * @param {Status | "damaged" | "waiver expired" | null} status
 * @returns {vscode.ThemeIcon}
 */
export function statusIcon(status) {
  const [icon, colour] = LOOKS[status ?? "damaged"];
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
}

/**
 * Where a workflow comes from, when that is not obvious.
 * @param {Row} row
 * @param {boolean} namesRepository
 * @returns {string[]}
 */
export function origin({ repository, summary }, namesRepository) {
  return [namesRepository && repository.name, summary.remote && summary.ledger.split("/")[0]].filter((part) => typeof part === "string");
}

/**
 * @param {Row} row
 * @param {boolean} namesRepository
 * @returns {Node}
 */
export function workflowNode(row, namesRepository) {
  const { repository, summary } = row;
  const status = stateOf(summary);
  const about = oneLine((summary.has_lapsed ? null : summary.story?.title) ?? summary.reason ?? "");
  const toDecide = summary.to_decide.length > 1 && `${summary.to_decide.length} findings to decide`;
  const description = [...origin(row, namesRepository), toDecide, about].filter(Boolean).join(" · ");
  const since = summary.waiting_since ? `waiting since ${summary.waiting_since}` : summary.date;
  const lines = [summary.reason, summary.finding_count || summary.has_lapsed ? summary.required_action : null, ...summary.problems.map((each) => `${each.path}: ${each.message}`)];
  return {
    id: JSON.stringify([repository.root, summary.ledger, summary.workflow]),
    label: summary.workflow,
    description,
    tooltip: [[status, since].filter(Boolean).join(", "), ...lines.map((line) => oneLine(line ?? "", 500))].filter(Boolean).join("\n"),
    accessibilityInformation: { label: `${summary.workflow}, ${status}, ${description}` },
    iconPath: statusIcon(status),
    collapsibleState: Collapsed,
    command: opening(repository, workflowTarget(summary)),
    children: () => contents(row),
  };
}

/**
 * @param {Repository} repository
 * @param {string} message
 * @returns {Node}
 */
export function failureNode(repository, message) {
  return {
    label: `${repository.name} cannot be read`,
    description: message,
    tooltip: message,
    iconPath: statusIcon(null),
    command: { command: "crewgate.showOverview", title: "Show Overview" },
  };
}

/**
 * @param {Row} row
 * @returns {Node[]}
 */
function contents(row) {
  const { repository, summary } = row;
  const problems = summary.problems.map(({ path, message }) => ({
    label: path,
    description: message,
    tooltip: message,
    iconPath: statusIcon(null),
    command: opening(repository, { kind: "record", ledger: summary.ledger, path }),
  }));
  const hidden = summary.finding_count - summary.findings.length;
  const more = { label: `${hidden} more…`, command: opening(repository, workflowTarget(summary)) };
  const links = shortcuts(summary).map(({ label, icon, target }) => ({
    label,
    iconPath: new vscode.ThemeIcon(icon),
    command: opening(repository, target),
  }));
  const action = summary.has_lapsed && oneLine(summary.required_action ?? "", 500);
  const nextStep = action ? [{ label: "Next step", description: action, tooltip: action, command: more.command }] : [];
  return [...nextStep, ...problems, ...summary.findings.map((finding) => findingNode(row, finding)), ...(hidden ? [more] : []), ...links];
}

/**
 * @param {Row} row
 * @param {Finding} finding
 * @returns {Node}
 */
function findingNode({ repository, summary }, finding) {
  const target = summary.subject && findingTarget(finding, summary.subject);
  return {
    label: ruleName(finding),
    description: oneLine(place(finding) || finding.message),
    tooltip: `${finding.status}: ${oneLine(finding.message, 1000)}`,
    iconPath: statusIcon(finding.status),
    command: opening(repository, target ?? workflowTarget(summary)),
  };
}

/**
 * @param {Repository} repository
 * @param {Target} target
 * @returns {vscode.Command}
 */
function opening({ root }, target) {
  return { command: "crewgate.open", title: "Open", arguments: [{ root, target }] };
}

/**
 * @param {LiveRun & { root: string }} run
 * @returns {Node}
 */
export function runNode({ root, workflow, round, message, tasks }) {
  /** @type {Record<string, string>} */
  const icons = { working: "sync~spin", queued: "circle-large-outline", delivered: "check", failed: "error" };
  return {
    id: JSON.stringify([root, "running", workflow]),
    label: workflow,
    description: [`round ${round}`, oneLine(message)].filter(Boolean).join(" · "),
    collapsibleState: Expanded,
    command: { command: "crewgate.showOverview", title: "Show Overview" },
    children: () =>
      tasks.map((task) => ({
        label: `${task.agent}: ${task.task}`,
        description: progressOf(task),
        iconPath: new vscode.ThemeIcon(icons[task.state] ?? "dash"),
      })),
  };
}
