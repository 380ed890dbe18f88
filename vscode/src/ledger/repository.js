import { basename } from "node:path";
import * as vscode from "vscode";
import { messageOf } from "../text.js";
import { MissingProgram, optionalGit, readStatus } from "./programs.js";

/** @import { Detail, Overview, WorkflowName } from "../documents.js" */
/** @import { Clone } from "./discovery.js" */

const SETTLE_MS = 300;
// File events get lost on network disks, and none comes when a waiver's day passes.
const POLL_MS = 5_000;

/** One repository's status, read again whenever a ref moves. */
export class Repository {
  /** @type {Overview | undefined} */
  overview;
  /** @type {{ message: string; isMissingProgram: boolean } | undefined} */
  failure;

  /** @type {NodeJS.Timeout | undefined} */
  timer;
  reading = Promise.resolve();
  /** @type {string | undefined} */
  seenRefs;
  /**
   * The refs and the day that `overview` is of.
   * @type {string | undefined}
   */
  refs;
  isDisposed = false;

  /**
   * @param {Clone} clone
   * @param {() => void} onChange
   */
  constructor(clone, onChange) {
    this.onChange = onChange;
    this.gitFolder = clone.gitFolder;
    this.root = clone.root;
    this.name = basename(clone.root);
    const refs = new vscode.RelativePattern(clone.gitFolder, "{HEAD,packed-refs,refs/**,reftable/*,worktrees/*/HEAD}");
    this.watcher = vscode.workspace.createFileSystemWatcher(refs);
    for (const event of [this.watcher.onDidCreate, this.watcher.onDidChange, this.watcher.onDidDelete]) {
      event(() => this.lookIn(SETTLE_MS));
    }
    this.lookIn(0);
  }

  /**
   * @param {WorkflowName} name
   * @returns {Promise<Detail>}
   */
  async detail({ workflow, ledger }) {
    /** @type {{ workflows: Detail[] }} */
    const { workflows } = await readStatus(this.root, workflow);
    // Two ledgers that agree on a workflow list it once.
    const found = workflows.find((each) => each.ledger === ledger) ?? workflows[0];
    if (!found) {
      throw new Error(`${workflow} is no longer in ${ledger}.`);
    }
    return found;
  }

  dispose() {
    this.isDisposed = true;
    clearTimeout(this.timer);
    this.watcher.dispose();
  }

  /** @param {number} delay */
  lookIn(delay) {
    clearTimeout(this.timer);
    if (!this.isDisposed) {
      this.timer = setTimeout(() => {
        this.lookIn(POLL_MS);
        this.reading = this.reading.then(() => this.readIfMoved());
      }, delay);
    }
  }

  async readIfMoved() {
    // for-each-ref stars the checked-out branch, and rev-parse covers a detached HEAD.
    const refs = await optionalGit(this.root, "for-each-ref", "--format=%(objectname)%(HEAD)%(refname)");
    const head = await optionalGit(this.root, "rev-parse", "HEAD");
    const state = [new Date().toISOString().slice(0, 10), head, refs].join("\n");
    if (this.isDisposed || (state === this.seenRefs && !this.failure?.isMissingProgram)) {
      return;
    }
    this.seenRefs = state;
    try {
      this.overview = await readStatus(this.root);
      this.failure = undefined;
    } catch (error) {
      this.overview = undefined;
      this.failure = { message: messageOf(error), isMissingProgram: error instanceof MissingProgram };
    }
    this.refs = state;
    this.onChange();
  }
}
