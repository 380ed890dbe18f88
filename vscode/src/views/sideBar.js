import * as vscode from "vscode";
import { STATUSES } from "../status.js";
import { counted } from "../text.js";
import { failureNode, runNode, workflowNode } from "./nodes.js";

/** @import { Runs } from "../ledger/runs.js" */
/** @import { Row, Workspace } from "../ledger/workspace.js" */
/** @import { Summary } from "../documents.js" */
/** @import { Node } from "./nodes.js" */

const NEEDS_A_HUMAN = "Needs a human";
const WAIVER_EXPIRED = "Waiver expired";
const WAIVER_REVOKED = "Waiver revoked";
const URGENT = [WAIVER_EXPIRED, WAIVER_REVOKED, NEEDS_A_HUMAN];
const GROUPS = [...URGENT, "Damaged", ...STATUSES, "Closed"];
const LONGEST_OPEN_GROUP = 30;

/**
 * The tree of workflows, its badge, and the count in the status bar.
 * @param {Workspace} workspace
 * @param {Runs} runs
 */
export function showSideBar(workspace, runs) {
  /** @type {vscode.EventEmitter<Node | undefined>} */
  const changed = new vscode.EventEmitter();
  const redrawing = [workspace, runs].map((source) => source.onDidChange(() => changed.fire(undefined)));
  /** @type {vscode.TreeView<Node>} */
  const view = vscode.window.createTreeView("crewgate.workflows", {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (node) => node,
      getChildren: (node) => (node ? node.children?.() : [...runningGroup(runs), ...topNodes(workspace)]),
    },
  });
  const count = vscode.window.createStatusBarItem("crewgate.count", vscode.StatusBarAlignment.Left);
  count.name = "crewgate";
  count.command = "crewgate.showOverview";

  const following = workspace.onDidChange(() => {
    const { rows, state } = workspace;
    const waiting = rows.filter((row) => row.summary.needs_human).length;
    const needs = waiting === 1 ? "needs" : "need";
    const tooltip = `${counted(waiting, "workflow")} ${needs} a human`;
    view.badge = { value: waiting, tooltip };
    view.message = state === "reading" && vscode.workspace.isTrusted && rows.length === 0 ? "Reading the ledger…" : undefined;
    count.text = `$(law) ${waiting} ${needs} a human`;
    count.tooltip = `crewgate: ${tooltip}, of ${rows.length}`;
    count.backgroundColor = waiting ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    count[rows.length ? "show" : "hide"]();
    void vscode.commands.executeCommand("setContext", "crewgate.state", state);
  });
  return vscode.Disposable.from(view, count, following, changed, ...redrawing);
}

/**
 * @param {Workspace} workspace
 * @returns {Node[]}
 */
function topNodes(workspace) {
  if (workspace.state === "no-crewgate") {
    return []; // the welcome text says what to do
  }
  const { repositories, rows } = workspace;
  const failures = repositories.flatMap((each) => (each.failure ? [failureNode(each, each.failure.message)] : []));
  const groups = GROUPS.flatMap((name) => {
    const members = rows.filter((row) => groupOf(row.summary) === name);
    return members.length ? [groupNode(name, members, repositories.length > 1)] : [];
  });
  return [...groups, ...failures];
}

/** @param {Summary} summary */
function groupOf({ needs_human, has_lapsed, waiver_expired, status, closed }) {
  if (needs_human) {
    return NEEDS_A_HUMAN;
  }
  if (has_lapsed) {
    return waiver_expired ? WAIVER_EXPIRED : WAIVER_REVOKED;
  }
  return closed ? "Closed" : (status ?? "Damaged");
}

/**
 * @param {string} name
 * @param {Row[]} members
 * @param {boolean} namesRepository
 * @returns {Node}
 */
function groupNode(name, members, namesRepository) {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const isOpen = URGENT.includes(name) || (name !== "Closed" && members.length <= LONGEST_OPEN_GROUP);
  // Each repository comes sorted; the longest wait must lead across them too.
  const sorted = members.toSorted((a, b) => (a.summary.waiting_since ?? "").localeCompare(b.summary.waiting_since ?? ""));
  return {
    id: name,
    label: name,
    description: String(members.length),
    collapsibleState: isOpen ? Expanded : Collapsed,
    children: () => sorted.map((row) => workflowNode(row, namesRepository)),
  };
}

/**
 * @param {Runs} runs
 * @returns {Node[]}
 */
function runningGroup({ all }) {
  const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
  return all.length ? [{ id: "Running", label: "Running", description: String(all.length), collapsibleState, children: () => all.map(runNode) }] : [];
}
