import { relative, sep } from "node:path";
import * as vscode from "vscode";
import { findClones } from "./discovery.js";
import { Repository } from "./repository.js";

/** @import { Summary } from "../documents.js" */

/** @typedef {{ repository: Repository; summary: Summary }} Row */

/** The workspace's repositories. Every view draws from here. */
export class Workspace {
  /** @type {vscode.EventEmitter<void>} */
  changed = new vscode.EventEmitter();
  onDidChange = this.changed.event;
  /** @type {Repository[]} */
  repositories = [];
  scans = 0;
  hasScanned = false;

  /** Finds the repositories afresh, and reads each. */
  async scan() {
    const scan = ++this.scans;
    const clones = await findClones((vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath));
    if (scan !== this.scans) {
      return;
    }
    const old = this.repositories;
    this.repositories = clones.map((clone) => {
      const repository = new Repository(clone, () => this.changed.fire());
      repository.overview = old.find((each) => each.root === clone.root)?.overview; // shown meanwhile
      return repository;
    });
    old.forEach((repository) => repository.dispose());
    this.hasScanned = true;
    this.changed.fire();
  }

  /**
   * Chooses the advice that an empty side bar gives.
   * @returns {"reading" | "no-repository" | "no-crewgate" | "read"}
   */
  get state() {
    if (!this.hasScanned || this.repositories.some((each) => !each.overview && !each.failure)) {
      return "reading";
    }
    if (this.repositories.length === 0) {
      return "no-repository";
    }
    return this.repositories.every((each) => each.failure?.isMissingProgram) ? "no-crewgate" : "read";
  }

  /** @returns {Row[]} */
  get rows() {
    return this.repositories.flatMap((repository) => (repository.overview?.workflows ?? []).map((summary) => ({ repository, summary })));
  }

  /**
   * @param {string} root
   * @returns {Repository}
   */
  at(root) {
    const found = this.repositories.find((repository) => repository.root === root);
    if (!found) {
      throw new Error(`${root} is no longer in this workspace: open it again.`);
    }
    return found;
  }

  /**
   * The innermost repository that holds a file, and the file's path in it.
   * @param {vscode.Uri} uri
   */
  holding({ scheme, fsPath }) {
    const holders = scheme === "file" ? this.repositories.filter(({ root }) => fsPath.startsWith(root + sep)) : [];
    const [repository] = holders.toSorted((a, b) => b.root.length - a.root.length);
    return repository && { repository, path: relative(repository.root, fsPath) };
  }

  dispose() {
    this.scans++;
    this.repositories.forEach((repository) => repository.dispose());
    this.changed.dispose();
  }
}
