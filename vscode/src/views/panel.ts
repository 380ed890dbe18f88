import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Page, PageMessage } from "../pages/page";
import { messageOf } from "../text";

/** An editor tab that shows one page at a time. */
export class Panel implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private read?: () => Page | Promise<Page>;
  private page?: Page;
  private readings = 0;

  constructor(
    private readonly type: string,
    private readonly home: vscode.Uri,
  ) {}

  show(title: string, read: () => Page | Promise<Page>): void {
    this.read = read;
    if (this.panel?.title !== title) {
      this.post({ kind: "notice", text: "Reading the ledger…" });
    }
    this.panel ??= this.create();
    this.panel.title = title;
    this.panel.reveal();
    void this.refresh();
  }

  async refresh(): Promise<void> {
    if (!this.panel || !this.read) {
      return;
    }
    const reading = ++this.readings;
    let page: Page;
    try {
      page = await this.read();
    } catch (error) {
      page = { kind: "notice", text: messageOf(error) };
    }
    if (reading === this.readings) {
      this.post(page);
    }
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private post(page: Page | undefined): void {
    this.page = page;
    void this.panel?.webview.postMessage(page);
  }

  private create(): vscode.WebviewPanel {
    const folder = vscode.Uri.joinPath(this.home, "dist");
    const panel = vscode.window.createWebviewPanel(this.type, "crewgate", vscode.ViewColumn.Active, {
      enableScripts: true,
      enableForms: false,
      enableFindWidget: true,
      retainContextWhenHidden: true, // coming back from a link finds the scroll and the focus as they were
      localResourceRoots: [folder],
    });
    panel.webview.onDidReceiveMessage((message: PageMessage) => {
      if (message === "ready") {
        this.post(this.page);
      } else {
        void vscode.commands.executeCommand("crewgate.open", message);
      }
    });
    panel.onDidDispose(() => (this.panel = undefined));
    panel.webview.html = shell(panel.webview, folder);
    return panel;
  }
}

/** Holds nothing from a verdict: pages arrive as data. */
function shell(webview: vscode.Webview, folder: vscode.Uri): string {
  const nonce = randomUUID();
  const address = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; base-uri 'none'; form-action 'none'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>crewgate</title>
<link rel="stylesheet" href="${address("page.css")}">
</head>
<body><script nonce="${nonce}" src="${address("page.js")}"></script></body>
</html>`;
}
