import * as vscode from "vscode";
import type { Summary } from "../status";
import { findClones } from "./discovery";
import { Repository } from "./repository";

export interface Row {
  repository: Repository;
  summary: Summary;
}

/** The workspace's repositories. Every view draws from here. */
export class Workspace implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  repositories: Repository[] = [];
  private scans = 0;
  private hasScanned = false;

  /** Finds the repositories afresh, and reads each. */
  async scan(): Promise<void> {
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

  /** Chooses the advice that an empty side bar gives. */
  get state(): "reading" | "no-repository" | "no-crewgate" | "read" {
    if (!this.hasScanned || this.repositories.some((each) => !each.overview && !each.failure)) {
      return "reading";
    }
    if (this.repositories.length === 0) {
      return "no-repository";
    }
    return this.repositories.every((each) => each.failure?.isMissingProgram) ? "no-crewgate" : "read";
  }

  get rows(): Row[] {
    return this.repositories.flatMap((repository) => (repository.overview?.workflows ?? []).map((summary) => ({ repository, summary })));
  }

  at(root: string): Repository {
    const found = this.repositories.find((repository) => repository.root === root);
    if (!found) {
      throw new Error(`${root} is no longer in this workspace: open it again.`);
    }
    return found;
  }

  dispose(): void {
    this.scans++;
    this.repositories.forEach((repository) => repository.dispose());
    this.changed.dispose();
  }
}
