import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { optionalGit } from "./programs.js";

/** @typedef {{ root: string; gitFolder: string }} Clone */

/**
 * The repositories that hold one of `folders`, or lie directly in one. Worktrees share a ledger, and come once.
 * @param {string[]} folders
 * @returns {Promise<Clone[]>}
 */
export async function findClones(folders) {
  const inner = await Promise.all(folders.map(repositoriesIn));
  const found = await Promise.all([...folders, ...inner.flat()].map(cloneAt));
  return found
    .filter((clone) => clone !== undefined)
    .filter((clone, index, all) => all.findIndex((each) => each.gitFolder === clone.gitFolder) === index);
}

/**
 * @param {string} folder
 * @returns {Promise<string[]>}
 */
async function repositoriesIn(folder) {
  const names = await readdir(folder).catch(() => []);
  return names.map((name) => join(folder, name)).filter((path) => existsSync(join(path, ".git")));
}

/**
 * @param {string} folder
 * @returns {Promise<Clone | undefined>}
 */
async function cloneAt(folder) {
  const paths = await optionalGit(folder, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir");
  const [root, gitFolder] = paths?.split("\n") ?? [];
  return root && gitFolder ? { root, gitFolder } : undefined;
}
