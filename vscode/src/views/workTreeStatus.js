import { basename } from "node:path";
import * as vscode from "vscode";
import { oneLine } from "../text.js";

/** @import { WorkTrees } from "../ledger/workTrees.js" */

const WORST_FIRST = ["no verdict", "NON_CONFORME", "ESCALADE", "RESERVE", "GO"];

/**
 * Problems is empty both when all is well and when the judge failed. This tells which.
 * @param {WorkTrees} workTrees
 */
export function showWorkTreeStatus(workTrees) {
  const item = vscode.window.createStatusBarItem("crewgate.workTree", vscode.StatusBarAlignment.Left);
  item.name = "crewgate: work tree";
  item.command = "workbench.actions.view.problems";
  const following = workTrees.onDidChange(() => {
    const all = [...workTrees.byRoot];
    const statuses = all.map(([, { verdict }]) => String(verdict?.pmo_verdict.status ?? "no verdict"));
    item.text = `Work tree: ${WORST_FIRST.find((status) => statuses.includes(status))}`;
    item.tooltip = all.map(([root, { verdict, failure }]) => `${basename(root)}: ${oneLine(failure ?? verdict?.pmo_verdict.reason ?? "", 600)}`).join("\n");
    item[all.length ? "show" : "hide"]();
  });
  return vscode.Disposable.from(item, following);
}
