/** Files as they are in a commit, as read-only documents. */

import * as vscode from "vscode";
import { shortCommit } from "../text";
import { git, optionalGit } from "./programs";

export const SCHEME = "crewgate";

interface Source {
  root: string;
  commit: string;
}

export function fileAt(root: string, commit: string, path: string): vscode.Uri {
  const query = JSON.stringify({ root, commit } satisfies Source);
  // The first folder makes the breadcrumbs say which commit this is.
  return vscode.Uri.from({ scheme: SCHEME, path: `/${shortCommit(commit)}/${path}`, query });
}

export const historicFiles: vscode.TextDocumentContentProvider = {
  async provideTextDocumentContent(uri) {
    const { root, commit } = JSON.parse(uri.query) as Source;
    const path = uri.path.split("/").slice(2).join("/");
    await requireCommit(root, commit);
    // In a diff, the side that lacks the file is empty.
    return (await holdsFile(root, commit, path)) ? git(root, "cat-file", "blob", `${commit}:${path}`) : "";
  },
};

export async function hasCommit(root: string, commit: string): Promise<boolean> {
  return /^[0-9a-f]{40,64}$/.test(commit) && (await optionalGit(root, "cat-file", "-e", `${commit}^{commit}`)) !== undefined;
}

export async function requireCommit(root: string, commit: string): Promise<void> {
  if (!(await hasCommit(root, commit))) {
    throw new Error(`The commit ${shortCommit(commit)} is not in this clone. If it was pushed, run: git fetch origin ${commit}`);
  }
}

export async function holdsFile(root: string, commit: string, path: string): Promise<boolean> {
  return (await optionalGit(root, "cat-file", "-t", "--end-of-options", `${commit}:${path}`)) === "blob\n";
}

export async function changedPaths(root: string, from: string, to: string, among: string[] = []): Promise<string[]> {
  await Promise.all([requireCommit(root, from), requireCommit(root, to)]);
  const listing = await git(root, "diff-tree", "-r", "-z", "--name-only", from, to, "--", ...among);
  return listing.split("\0").slice(0, -1);
}
