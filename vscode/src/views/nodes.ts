/** The side bar's rows. Labels and tooltips are plain strings, which VS Code shows as they are. */

import * as vscode from "vscode";
import type { Repository } from "../ledger/repository";
import type { Row } from "../ledger/workspace";
import type { Finding, Status } from "../status";
import { findingTarget, shortcuts, workflowTarget, type Request, type Target } from "../targets";
import { oneLine, place, ruleName } from "../text";

export interface Node extends vscode.TreeItem {
  children?: () => Node[];
}

const { Collapsed } = vscode.TreeItemCollapsibleState;
const LOOKS = {
  ESCALADE: ["person", "charts.purple"],
  NON_CONFORME: ["error", "charts.red"],
  RESERVE: ["warning", "charts.yellow"],
  GO: ["pass", "charts.green"],
  damaged: ["question", "charts.red"],
} as const;

export function statusIcon(status: Status | null): vscode.ThemeIcon {
  const [icon, colour] = LOOKS[status ?? "damaged"];
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
}

/** Where a workflow comes from, when that is not obvious. */
export function origin({ repository, summary }: Row, namesRepository: boolean): string[] {
  return [namesRepository && repository.name, summary.remote && summary.ledger.split("/")[0]].filter((part) => typeof part === "string");
}

export function workflowNode(row: Row, namesRepository: boolean): Node {
  const { repository, summary } = row;
  const status = summary.status ?? "damaged";
  const about = oneLine(summary.story?.title ?? summary.reason ?? "");
  const description = [...origin(row, namesRepository), about].filter(Boolean).join(" · ");
  const since = summary.waiting_since ? `waiting since ${summary.waiting_since}` : summary.date;
  const lines = [summary.reason, summary.required_action, ...summary.problems.map((each) => `${each.path}: ${each.message}`)];
  return {
    id: JSON.stringify([repository.root, summary.ledger, summary.workflow]),
    label: summary.workflow,
    description,
    tooltip: [[status, since].filter(Boolean).join(", "), ...lines.map((line) => oneLine(line ?? "", 500))].filter(Boolean).join("\n"),
    accessibilityInformation: { label: `${summary.workflow}, ${status}, ${description}` },
    iconPath: statusIcon(summary.status),
    collapsibleState: Collapsed,
    command: opening(repository, workflowTarget(summary)),
    children: () => contents(row),
  };
}

export function failureNode(repository: Repository, message: string): Node {
  return {
    label: `${repository.name} cannot be read`,
    description: message,
    tooltip: message,
    iconPath: statusIcon(null),
    command: { command: "crewgate.showOverview", title: "Show Overview" },
  };
}

function contents(row: Row): Node[] {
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
  return [...problems, ...summary.findings.map((finding) => findingNode(row, finding)), ...(hidden ? [more] : []), ...links];
}

function findingNode({ repository, summary }: Row, finding: Finding): Node {
  const target = summary.subject && findingTarget(finding, summary.subject);
  return {
    label: ruleName(finding),
    description: oneLine(place(finding) || finding.message),
    tooltip: `${finding.status}: ${oneLine(finding.message, 1000)}`,
    iconPath: statusIcon(finding.status),
    command: opening(repository, target ?? workflowTarget(summary)),
  };
}

function opening({ root }: Repository, target: Target): vscode.Command {
  return { command: "crewgate.open", title: "Open", arguments: [{ root, target } satisfies Request] };
}
