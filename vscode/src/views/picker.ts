import * as vscode from "vscode";
import type { Workspace } from "../ledger/workspace";
import { workflowTarget, type Request } from "../targets";
import { oneLine, withoutMarkup } from "../text";
import { origin, statusIcon } from "./nodes";

export async function pickWorkflow(workspace: Workspace): Promise<Request | undefined> {
  const items = workspace.rows.map((row) => {
    const { repository, summary } = row;
    const facts = [summary.status ?? "damaged", ...origin(row, workspace.repositories.length > 1)];
    return {
      label: withoutMarkup(summary.workflow),
      description: withoutMarkup(facts.join(" · ")),
      detail: withoutMarkup(oneLine(summary.story?.title ?? summary.reason ?? "")),
      iconPath: statusIcon(summary.status),
      request: { root: repository.root, target: workflowTarget(summary) },
    };
  });
  const placeHolder = items.length ? "A workflow's id, status or story" : "No verdict is recorded here";
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true, matchOnDetail: true }))?.request;
}
