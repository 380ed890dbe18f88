import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import { queued } from "../queue.js";
import { parsed } from "../text.js";

/** @import { LiveRun } from "../documents.js" */
/** @import { Clone } from "./discovery.js" */
/** @import { Workspace } from "./workspace.js" */

const POLL_MS = 1_000;

/** The runs in progress, from the files that they keep up to date. */
export class Runs {
  /** @type {vscode.EventEmitter<void>} */
  changed = new vscode.EventEmitter();
  onDidChange = this.changed.event;
  /** @type {(LiveRun & { root: string })[]} */
  all = [];

  /** @param {Workspace} workspace */
  constructor(workspace) {
    const read = queued(async () => {
      const all = (await Promise.all(workspace.repositories.map(runsIn))).flat();
      if (JSON.stringify(all) !== JSON.stringify(this.all)) {
        this.all = all;
        this.changed.fire();
      }
    });
    this.timer = setInterval(read, POLL_MS);
  }

  /** @param {string} root */
  of(root) {
    return this.all.filter((run) => run.root === root);
  }

  dispose() {
    clearInterval(this.timer);
    this.changed.dispose();
  }
}

/** @param {Clone} clone */
async function runsIn({ root, gitFolder }) {
  const folder = join(gitFolder, "crewgate/live");
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(".json"));
  /** @type {(LiveRun | undefined)[]} */
  const runs = await Promise.all(names.map((name) => readFile(join(folder, name), "utf8").then(parsed).catch(() => undefined)));
  return runs.flatMap((run) => (run && isAlive(run.pid) ? [{ ...run, root }] : []));
}

/**
 * A run that was killed leaves its file behind.
 * @param {number} pid
 */
function isAlive(pid) {
  try {
    return process.kill(pid, 0); // signal 0 only asks whether the process exists
  } catch {
    return false;
  }
}
