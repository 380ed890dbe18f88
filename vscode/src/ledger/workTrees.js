import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { queued } from "../queue.js";
import { messageOf, parsed } from "../text.js";
import { crewgate, failureOf } from "./programs.js";

/** @import { Verdict } from "../documents.js" */
/** @import { Workspace } from "./workspace.js" */

/** @typedef {{ head?: string; verdict?: Verdict; failure?: string }} Judgement */

const VERDICT_CODES = [0, 1, 3];

/** What the judge says of each work tree since its last save. Nothing is run or recorded. */
export class WorkTrees {
  /** @type {vscode.EventEmitter<void>} */
  changed = new vscode.EventEmitter();
  onDidChange = this.changed.event;
  /** @type {Map<string, Judgement>} */
  byRoot = new Map();

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.workspace = workspace;
    this.judge = queued((/** @type {string} */ root) => this.judgeNow(root));
    this.following = vscode.Disposable.from(
      vscode.workspace.onDidSaveTextDocument(({ uri }) => this.judgeHolderOf(uri)),
      workspace.onDidChange(() => this.dropOutdated()),
    );
  }

  /** @param {vscode.Uri} uri */
  judgeHolderOf(uri) {
    const root = this.workspace.holding(uri)?.repository.root;
    if (root && isWanted(root)) {
      this.judge(root);
    }
  }

  dispose() {
    this.following.dispose();
    this.changed.dispose();
  }

  /** @param {string} root */
  async judgeNow(root) {
    const { head } = this.workspace.at(root);
    try {
      const ended = await crewgate(root, "judge", "--worktree", "--no-checks", "--format", "json");
      if (!VERDICT_CODES.includes(ended.code)) {
        throw failureOf(ended);
      }
      this.byRoot.set(root, { head, verdict: parsed(ended.stdout) });
    } catch (error) {
      this.byRoot.set(root, { head, failure: messageOf(error) });
    }
    this.dropOutdated();
  }

  /** After a commit or a switch of branch, the work tree is another change. */
  dropOutdated() {
    for (const [root, { head }] of this.byRoot) {
      const repository = this.workspace.repositories.find((each) => each.root === root);
      if (!repository || !isWanted(root)) {
        this.byRoot.delete(root);
      } else if (repository.head !== head) {
        this.byRoot.delete(root);
        this.judge(root);
      }
    }
    this.changed.fire();
  }
}

/** @param {string} root */
function isWanted(root) {
  return existsSync(join(root, "contracts")) && vscode.workspace.getConfiguration("crewgate", vscode.Uri.file(root)).get("judgeOnSave", true);
}
