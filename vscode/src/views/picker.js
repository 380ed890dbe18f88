import * as vscode from "vscode";
import { stateOf } from "../status.js";
import { workflowTarget } from "../targets.js";
import { oneLine, withoutMarkup } from "../text.js";
import { origin, statusIcon } from "./nodes.js";

/** @import { Workspace } from "../ledger/workspace.js" */
/** @import { Request } from "../targets.js" */

/**
 * @param {Workspace} workspace
 * @returns {Promise<Request | undefined>}
 */
export async function pickWorkflow(workspace) {
  const items = workspace.rows.map((row) => {
    const { repository, summary } = row;
    const facts = [stateOf(summary), ...origin(row, workspace.repositories.length > 1)];
    return {
      label: withoutMarkup(summary.workflow),
      description: withoutMarkup(facts.join(" · ")),
      detail: withoutMarkup(oneLine(summary.story?.title ?? summary.reason ?? "")),
      iconPath: statusIcon(stateOf(summary)),
      request: { root: repository.root, target: workflowTarget(summary) },
    };
  });
  const placeHolder = items.length ? "A workflow's id, status or story" : "No verdict is recorded here";
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true, matchOnDetail: true }))?.request;
}
