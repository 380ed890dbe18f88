import * as vscode from "vscode";
import { offerCompletion } from "./contracts/completion.js";
import { validateContracts } from "./contracts/validation.js";
import { SCHEME, historicFiles } from "./ledger/history.js";
import { Runs } from "./ledger/runs.js";
import { WorkTrees } from "./ledger/workTrees.js";
import { Workspace } from "./ledger/workspace.js";
import { open } from "./navigation.js";
import { messageOf, withoutMarkup } from "./text.js";
import { Panel } from "./views/panel.js";
import { pickWorkflow } from "./views/picker.js";
import { showProblems } from "./views/problems.js";
import { showSideBar } from "./views/sideBar.js";
import { showWorkTreeStatus } from "./views/workTreeStatus.js";

/** @import { Page } from "./pages/page.js" */
/** @import { Request } from "./targets.js" */

/** @param {vscode.ExtensionContext} context */
export function activate(context) {
  const workspace = new Workspace();
  const runs = new Runs(workspace);
  const workTrees = new WorkTrees(workspace);
  const overview = new Panel("crewgate.overview", context.extensionUri);
  const workflow = new Panel("crewgate.workflow", context.extensionUri);
  const scan = () => vscode.workspace.isTrusted && workspace.scan();

  /** @param {Request | undefined} request */
  async function follow(request) {
    if (!request) {
      return;
    }
    const { root, target } = request;
    try {
      if (target.kind === "workflow") {
        workflow.show(target.workflow, () => workflowPage(workspace, request));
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
    runs,
    workTrees,
    overview.restoreWith(() => overviewPage(workspace, runs)),
    workflow.restoreWith((saved) => workflowPage(workspace, saved)),
    showSideBar(workspace, runs),
    showProblems(workspace, workTrees),
    showWorkTreeStatus(workTrees),
    validateContracts(workspace),
    offerCompletion(context.extensionUri),
    workspace.onDidChange(() => Promise.all([overview.refresh(), workflow.refresh()])),
    runs.onDidChange(() => overview.refresh()),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, historicFiles),
    vscode.workspace.onDidGrantWorkspaceTrust(scan),
    vscode.workspace.onDidChangeWorkspaceFolders(scan),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("crewgate") && scan()),
    vscode.commands.registerCommand("crewgate.refresh", scan),
    vscode.commands.registerCommand("crewgate.open", follow),
    vscode.commands.registerCommand("crewgate.findWorkflow", () => pickWorkflow(workspace).then(follow)),
    vscode.commands.registerCommand("crewgate.showOverview", () => overview.show("PMO overview", () => overviewPage(workspace, runs))),
  );
  void scan();
}

/**
 * @param {Workspace} workspace
 * @param {Runs} runs
 * @returns {Page}
 */
function overviewPage({ repositories }, runs) {
  if (!vscode.workspace.isTrusted) {
    return { kind: "notice", text: "The dashboard runs nothing in Restricted Mode: trust this workspace to see its verdicts." };
  }
  return {
    kind: "overview",
    repositories: repositories.map(({ root, name, overview, failure }) => ({ root, name, overview, failure: failure?.message, runs: runs.of(root) })),
  };
}

/**
 * @param {Workspace} workspace
 * @param {Request | undefined} request
 * @returns {Promise<Page>}
 */
async function workflowPage(workspace, request) {
  if (request?.target.kind !== "workflow") {
    return { kind: "notice", text: "Choose a workflow in the side bar." };
  }
  if (!workspace.hasScanned) {
    return { kind: "notice", text: "Reading the ledger…" };
  }
  return { kind: "workflow", root: request.root, detail: await workspace.at(request.root).detail(request.target) };
}
