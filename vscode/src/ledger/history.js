/** Files as they are in a commit, as read-only documents. */

import * as vscode from "vscode";
import { shortCommit } from "../text.js";
import { git, optionalGit } from "./programs.js";

export const SCHEME = "crewgate";

/** @typedef {{ root: string; commit: string }} Source */

/**
 * @param {string} root
 * @param {string} commit
 * @param {string} path
 */
export function fileAt(root, commit, path) {
  const query = JSON.stringify({ root, commit, short: shortCommit(commit) });
  // The manifest puts `short` in the tab, and the first folder puts it in the breadcrumbs.
  return vscode.Uri.from({ scheme: SCHEME, path: `/${shortCommit(commit)}/${path}`, query });
}

/** @type {vscode.TextDocumentContentProvider} */
export const historicFiles = {
  async provideTextDocumentContent(uri) {
    const { root, commit } = /** @type {Source} */ (JSON.parse(uri.query));
    const path = uri.path.split("/").slice(2).join("/");
    await requireCommit(root, commit);
    // In a diff, the side that lacks the file is empty.
    return (await holdsFile(root, commit, path)) ? git(root, "cat-file", "blob", `${commit}:${path}`) : "";
  },
};

/**
 * @param {string} root
 * @param {string} commit
 */
export async function hasCommit(root, commit) {
  return /^[0-9a-f]{40,64}$/.test(commit) && (await optionalGit(root, "cat-file", "-e", `${commit}^{commit}`)) !== undefined;
}

/**
 * @param {string} root
 * @param {string} commit
 */
export async function requireCommit(root, commit) {
  if (!(await hasCommit(root, commit))) {
    throw new Error(`The commit ${shortCommit(commit)} is not in this clone. If it was pushed, run: git fetch origin ${commit}`);
  }
}

/**
 * @param {string} root
 * @param {string} commit
 * @param {string} path
 */
export async function holdsFile(root, commit, path) {
  return (await optionalGit(root, "cat-file", "-t", "--end-of-options", `${commit}:${path}`)) === "blob\n";
}

/**
 * @param {string} root
 * @param {string} from
 * @param {string} to
 * @param {string[]} among
 * @returns {Promise<string[]>}
 */
export async function changedPaths(root, from, to, among = []) {
  await Promise.all([requireCommit(root, from), requireCommit(root, to)]);
  const listing = await git(root, "diff-tree", "-r", "-z", "--name-only", from, to, "--", ...among);
  return listing.split("\0").slice(0, -1);
}

/**
 * Those of `paths` that are not on disk as they are in `commit`. All, if that commit is not here.
 * @param {string} root
 * @param {string} commit
 * @param {string[]} paths
 */
export async function editedSince(root, commit, paths) {
  const listing = await optionalGit(root, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", commit, "--", ...paths);
  return listing?.split("\0") ?? paths;
}
