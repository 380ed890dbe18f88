import * as vscode from "vscode";
import type { Row, Workspace } from "../ledger/workspace";
import { STATUSES, type Summary } from "../status";
import { counted } from "../text";
import { failureNode, workflowNode, type Node } from "./nodes";

const NEEDS_A_HUMAN = "Needs a human";
const GROUPS = [NEEDS_A_HUMAN, "Damaged", ...STATUSES, "Closed"];
const LONGEST_OPEN_GROUP = 30;

/** The tree of workflows, its badge, and the count in the status bar. */
export function showSideBar(workspace: Workspace): vscode.Disposable {
  const view = vscode.window.createTreeView<Node>("crewgate.workflows", {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: workspace.onDidChange,
      getTreeItem: (node) => node,
      getChildren: (node) => (node ? node.children?.() : topNodes(workspace)),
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
  return vscode.Disposable.from(view, count, following);
}

function topNodes(workspace: Workspace): Node[] {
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

function groupOf({ needs_human, status, closed }: Summary): string {
  if (needs_human) {
    return NEEDS_A_HUMAN;
  }
  return closed ? "Closed" : (status ?? "Damaged");
}

function groupNode(name: string, members: Row[], namesRepository: boolean): Node {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const isOpen = name === NEEDS_A_HUMAN || (name !== "Closed" && members.length <= LONGEST_OPEN_GROUP);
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
