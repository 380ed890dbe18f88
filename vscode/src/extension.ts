import * as vscode from "vscode";
import { offerCompletion } from "./completion";
import { SCHEME, historicFiles } from "./ledger/history";
import { Workspace } from "./ledger/workspace";
import { open } from "./navigation";
import type { Page } from "./pages/page";
import type { Request } from "./targets";
import { messageOf, withoutMarkup } from "./text";
import { Panel } from "./views/panel";
import { pickWorkflow } from "./views/picker";
import { showProblems } from "./views/problems";
import { showSideBar } from "./views/sideBar";

export function activate(context: vscode.ExtensionContext): void {
  const workspace = new Workspace();
  const overview = new Panel("crewgate.overview", context.extensionUri);
  const workflow = new Panel("crewgate.workflow", context.extensionUri);
  const scan = () => vscode.workspace.isTrusted && workspace.scan();

  async function follow(request: Request | undefined): Promise<void> {
    if (!request) {
      return;
    }
    const { root, target } = request;
    try {
      if (target.kind === "workflow") {
        workflow.show(target.workflow, async () => ({ kind: "workflow", root, detail: await workspace.at(root).detail(target) }));
      } else {
        await open(workspace.at(root), target);
      }
    } catch (error) {
      void vscode.window.showWarningMessage(withoutMarkup(messageOf(error)));
    }
  }

  context.subscriptions.push(
    workspace,
    overview,
    workflow,
    showSideBar(workspace),
    showProblems(workspace),
    offerCompletion(context.extensionUri),
    workspace.onDidChange(() => Promise.all([overview.refresh(), workflow.refresh()])),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, historicFiles),
    vscode.workspace.onDidGrantWorkspaceTrust(scan),
    vscode.workspace.onDidChangeWorkspaceFolders(scan),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("crewgate") && scan()),
    vscode.commands.registerCommand("crewgate.refresh", scan),
    vscode.commands.registerCommand("crewgate.open", follow),
    vscode.commands.registerCommand("crewgate.findWorkflow", () => pickWorkflow(workspace).then(follow)),
    vscode.commands.registerCommand("crewgate.showOverview", () => overview.show("PMO overview", () => overviewPage(workspace))),
  );
  void scan();
}

function overviewPage({ repositories }: Workspace): Page {
  if (!vscode.workspace.isTrusted) {
    return { kind: "notice", text: "The dashboard runs nothing in Restricted Mode: trust this workspace to see its verdicts." };
  }
  return {
    kind: "overview",
    repositories: repositories.map(({ root, name, overview, failure }) => ({ root, name, overview, failure: failure?.message })),
  };
}
