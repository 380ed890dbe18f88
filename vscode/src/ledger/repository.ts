import { basename } from "node:path";
import * as vscode from "vscode";
import type { Detail, Overview, WorkflowName } from "../status";
import { messageOf } from "../text";
import type { Clone } from "./discovery";
import { MissingProgram, optionalGit, readStatus } from "./programs";

const SETTLE_MS = 300;
// File events get lost on network disks, and none comes when a waiver's day passes.
const POLL_MS = 5_000;

/** One repository's status, read again whenever a ref moves. */
export class Repository implements vscode.Disposable {
  readonly root: string;
  readonly name: string;
  overview?: Overview;
  failure?: { message: string; isMissingProgram: boolean };

  private readonly watcher: vscode.FileSystemWatcher;
  private timer?: NodeJS.Timeout;
  private reading = Promise.resolve();
  private seenRefs?: string;
  private isDisposed = false;

  constructor(
    clone: Clone,
    private readonly onChange: () => void,
  ) {
    this.root = clone.root;
    this.name = basename(clone.root);
    const refs = new vscode.RelativePattern(clone.gitFolder, "{HEAD,packed-refs,refs/**,reftable/*,worktrees/*/HEAD}");
    this.watcher = vscode.workspace.createFileSystemWatcher(refs);
    for (const event of [this.watcher.onDidCreate, this.watcher.onDidChange, this.watcher.onDidDelete]) {
      event(() => this.lookIn(SETTLE_MS));
    }
    this.lookIn(0);
  }

  async detail({ workflow, ledger }: WorkflowName): Promise<Detail> {
    const { workflows } = await readStatus<{ workflows: Detail[] }>(this.root, workflow);
    // Two ledgers that agree on a workflow list it once.
    const found = workflows.find((each) => each.ledger === ledger) ?? workflows[0];
    if (!found) {
      throw new Error(`${workflow} is no longer in ${ledger}.`);
    }
    return found;
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
    this.watcher.dispose();
  }

  private lookIn(delay: number): void {
    clearTimeout(this.timer);
    if (!this.isDisposed) {
      this.timer = setTimeout(() => {
        this.lookIn(POLL_MS);
        this.reading = this.reading.then(() => this.readIfMoved());
      }, delay);
    }
  }

  private async readIfMoved(): Promise<void> {
    // for-each-ref stars the checked-out branch, and rev-parse covers a detached HEAD.
    const refs = await optionalGit(this.root, "for-each-ref", "--format=%(objectname)%(HEAD)%(refname)");
    const head = await optionalGit(this.root, "rev-parse", "HEAD");
    const state = [new Date().toISOString().slice(0, 10), head, refs].join("\n");
    if (this.isDisposed || (state === this.seenRefs && !this.failure?.isMissingProgram)) {
      return;
    }
    this.seenRefs = state;
    try {
      this.overview = await readStatus<Overview>(this.root);
      this.failure = undefined;
    } catch (error) {
      this.overview = undefined;
      this.failure = { message: messageOf(error), isMissingProgram: error instanceof MissingProgram };
    }
    this.onChange();
  }
}
