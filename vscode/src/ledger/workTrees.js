import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import * as vscode from "vscode";
import { queued } from "../queue.js";
import { messageOf, parsed } from "../text.js";
import { changedFiles } from "./history.js";
import { crewgate, failureOf, optionalGit } from "./programs.js";

/** @import { Verdict } from "../documents.js" */
/** @import { Repository } from "./repository.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @typedef {object} Judgement
 * @property {string | undefined} refs where the refs stood, as a decision or a commit moves one
 * @property {Verdict} [verdict]
 * @property {string} [failure]
 * @property {string[]} [idleContracts] those that differ from the base's, which alone apply
 * @property {string} [forgesWorkflow] one whose decisions are on the forge, and do not count here
 * @property {boolean} [isOutdated]
 */

const VERDICT_CODES = [0, 1, 3];
const SETTLE_MS = 300;
const MOST_PATHS_ASKED = 200;

/** What the judge says of each work tree since it was last written to. Nothing is run or recorded. */
export class WorkTrees {
  /** @type {vscode.EventEmitter<void>} */
  changed = new vscode.EventEmitter();
  onDidChange = this.changed.event;
  /** @type {Map<string, Judgement>} */
  byRoot = new Map();
  /** @type {Map<string, Set<string>>} */
  written = new Map();

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.workspace = workspace;
    this.judge = queued((/** @type {string} */ root) => this.judgeNow(root));
    // Agents and Git write files too, and no save follows.
    const files = vscode.workspace.createFileSystemWatcher("**");
    this.following = vscode.Disposable.from(
      files,
      ...[files.onDidCreate, files.onDidChange, files.onDidDelete].map((event) => event((uri) => this.noteWrite(uri))),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => this.noteWrite(uri)),
      workspace.onDidChange(() => this.followRefs()),
    );
  }

  dispose() {
    this.following.dispose();
    this.changed.dispose();
  }

  /** @param {vscode.Uri} uri */
  noteWrite(uri) {
    const held = this.workspace.holding(uri);
    if (!held || held.path.split(sep).includes(".git") || !isWanted(held.repository.root)) {
      return;
    }
    const { root } = held.repository;
    if (!this.written.has(root)) {
      this.written.set(root, new Set());
      setTimeout(() => this.followWrites(root), SETTLE_MS);
    }
    this.written.get(root)?.add(held.path);
  }

  /**
   * A build or a log writes often, and only to files that Git ignores.
   * @param {string} root
   */
  async followWrites(root) {
    const paths = [...(this.written.get(root) ?? [])];
    this.written.delete(root);
    const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", ...paths];
    const ignored = new Set(paths.length <= MOST_PATHS_ASKED ? (await optionalGit(root, ...listing))?.split("\0") : []);
    if (!paths.every((path) => ignored.has(path))) {
      this.outdate(root);
    }
  }

  followRefs() {
    for (const [root, { refs, isOutdated }] of this.byRoot) {
      const repository = this.workspace.repositories.find((each) => each.root === root);
      if (!repository || !isWanted(root)) {
        this.byRoot.delete(root);
      } else if (repository.refs !== refs && !isOutdated) {
        this.outdate(root);
      }
    }
    this.changed.fire();
  }

  /** @param {string} root */
  outdate(root) {
    this.byRoot.set(root, { refs: undefined, ...this.byRoot.get(root), isOutdated: true });
    this.changed.fire();
    this.judge(root);
  }

  /** @param {string} root */
  async judgeNow(root) {
    const repository = this.workspace.repositories.find((each) => each.root === root);
    const asked = this.byRoot.get(root);
    if (repository && asked) {
      const { refs } = repository;
      const judgement = await judged(repository).catch((error) => ({ failure: messageOf(error) }));
      this.byRoot.set(root, { ...judgement, refs, isOutdated: this.byRoot.get(root) !== asked });
    }
    this.followRefs();
  }
}

/**
 * Under the workflow that was recorded for the branch, so that its decisions and its agent count.
 * @param {Repository} repository
 */
async function judged({ root, overview }) {
  const recorded = overview?.checked_out_workflows ?? [];
  const own = recorded.find(({ remote }) => !remote);
  const agent = settings(root).get("agent", "").trim() || (own ?? recorded[0])?.agent;
  const flags = [...(own ? [`--workflow=${own.workflow}`] : []), ...(agent ? [`--agent=${agent}`] : [])];
  const ended = await crewgate(root, "judge", "--worktree", "--no-checks", "--format", "json", ...flags);
  if (!VERDICT_CODES.includes(ended.code)) {
    throw failureOf(ended);
  }
  /** @type {Verdict} */
  const verdict = parsed(ended.stdout);
  const { base, merge_base, head } = verdict.subject;
  const idleContracts = (await changedFiles(root, merge_base ?? base, head, ["contracts"])).map(({ path }) => path);
  return { verdict, idleContracts, forgesWorkflow: recorded.find(({ remote }) => remote)?.workflow };
}

/** @param {string} root */
function settings(root) {
  return vscode.workspace.getConfiguration("crewgate", vscode.Uri.file(root));
}

/** @param {string} root */
function isWanted(root) {
  return existsSync(join(root, "contracts")) && settings(root).get("judgeOnSave", true);
}
