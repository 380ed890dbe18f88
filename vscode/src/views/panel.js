import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { messageOf } from "../text.js";

/** @import { Page, PageMessage } from "../pages/page.js" */
/** @import { Request } from "../targets.js" */

/** An editor tab that shows one page at a time. */
export class Panel {
  /** @type {vscode.WebviewPanel | undefined} */
  panel;
  /** @type {(() => Page | Promise<Page>) | undefined} */
  read;
  /** @type {Page | undefined} */
  page;
  readings = 0;

  /**
   * @param {string} type
   * @param {vscode.Uri} home
   */
  constructor(type, home) {
    this.type = type;
    this.folder = vscode.Uri.joinPath(home, "src");
  }

  /**
   * @param {string} title
   * @param {() => Page | Promise<Page>} read
   */
  show(title, read) {
    this.read = read;
    if (this.panel?.title !== title) {
      this.post({ kind: "notice", text: "Reading the ledger…" });
    }
    const options = {
      enableFindWidget: true,
      retainContextWhenHidden: true, // coming back from a link finds the scroll and the focus as they were
    };
    const panel = this.panel ?? this.adopt(vscode.window.createWebviewPanel(this.type, title, vscode.ViewColumn.Active, options));
    panel.title = title;
    panel.reveal();
    void this.refresh();
  }

  /**
   * Brings the tab back after the window is reloaded.
   * @param {(saved: Request) => Page | Promise<Page>} read
   */
  restoreWith(read) {
    return vscode.window.registerWebviewPanelSerializer(this.type, {
      deserializeWebviewPanel: async (panel, /** @type {Request} */ saved) => {
        this.panel?.dispose();
        this.adopt(panel);
        this.read = () => read(saved);
        void this.refresh();
      },
    });
  }

  async refresh() {
    if (!this.panel || !this.read) {
      return;
    }
    const reading = ++this.readings;
    /** @type {Page} */
    let page;
    try {
      page = await this.read();
    } catch (error) {
      page = { kind: "notice", text: messageOf(error) };
    }
    if (reading === this.readings) {
      this.post(page);
    }
  }

  dispose() {
    this.panel?.dispose();
  }

  /** @param {Page | undefined} page */
  post(page) {
    this.page = page;
    void this.panel?.webview.postMessage(page);
  }

  /** @param {vscode.WebviewPanel} panel */
  adopt(panel) {
    this.panel = panel;
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.folder] };
    panel.webview.onDidReceiveMessage((/** @type {PageMessage} */ message) => {
      if (message === "ready") {
        this.post(this.page);
      } else {
        void vscode.commands.executeCommand("crewgate.open", message);
      }
    });
    panel.onDidDispose(() => (this.panel = undefined));
    panel.webview.html = shell(panel.webview, this.folder);
    return panel;
  }
}

/**
 * Holds nothing from a verdict: pages arrive as data.
 * @param {vscode.Webview} webview
 * @param {vscode.Uri} folder
 */
function shell(webview, folder) {
  const nonce = randomUUID();
  const address = (/** @type {string} */ name) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; base-uri 'none'; form-action 'none'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>crewgate</title>
<link rel="stylesheet" href="${address("pages/page.css")}">
<link rel="stylesheet" href="${address("pages/flow.css")}">
</head>
<body><script type="module" nonce="${nonce}" src="${address("pages/main.js")}"></script></body>
</html>`;
}
