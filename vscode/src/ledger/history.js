/** Files as they are in a commit, as read-only documents. */

import * as vscode from "vscode";
import { shortCommit } from "../text.js";
import { git, optionalGit } from "./programs.js";

export const SCHEME = "crewgate";

/** @typedef {{ root: string; commit: string; path: string }} Source */

/**
 * @param {string} root
 * @param {string} commit
 * @param {string} path
 */
export function fileAt(root, commit, path) {
  const query = JSON.stringify({ root, commit, path, short: shortCommit(commit) });
  // The manifest puts `short` in the tab, and the first folder puts it in the breadcrumbs.
  return vscode.Uri.from({ scheme: SCHEME, path: `/${shortCommit(commit)}/${path}`, query });
}

/**
 * The file, its old side and its new side, as `vscode.changes` takes them.
 * @param {string} root
 * @param {string} from
 * @param {string} to
 * @param {{ path: string; status: string }} change
 */
export function sidesOf(root, from, to, { path, status }) {
  // VS Code calls it a rename when the two paths differ.
  const [old, current] = [from, to].map((commit) => fileAt(root, commit, path).with({ path: `/${path}` }));
  return [current, status === "A" ? undefined : old, status === "D" ? undefined : current];
}

/** @type {vscode.TextDocumentContentProvider} */
export const historicFiles = {
  async provideTextDocumentContent(uri) {
    const { root, commit, path } = /** @type {Source} */ (JSON.parse(uri.query));
    await requireCommit(root, commit);
    // A submodule has no text.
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
 */
export async function changedFiles(root, from, to, among = []) {
  await Promise.all([requireCommit(root, from), requireCommit(root, to)]);
  const listing = await git(root, "diff-tree", "-r", "-z", "--name-status", from, to, "--", ...among);
  return [...listing.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status = "", path = ""]) => ({ status, path }));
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
