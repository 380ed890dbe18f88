import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { optionalGit } from "./programs";

export interface Clone {
  root: string;
  gitFolder: string;
}

/** The repositories that hold one of `folders`, or lie directly in one. Worktrees share a ledger, and come once. */
export async function findClones(folders: string[]): Promise<Clone[]> {
  const inner = await Promise.all(folders.map(repositoriesIn));
  const found = await Promise.all([...folders, ...inner.flat()].map(cloneAt));
  return found
    .filter((clone) => clone !== undefined)
    .filter((clone, index, all) => all.findIndex((each) => each.gitFolder === clone.gitFolder) === index);
}

async function repositoriesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.map((name) => join(folder, name)).filter((path) => existsSync(join(path, ".git")));
}

async function cloneAt(folder: string): Promise<Clone | undefined> {
  const paths = await optionalGit(folder, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir");
  const [root, gitFolder] = paths?.split("\n") ?? [];
  return root && gitFolder ? { root, gitFolder } : undefined;
}
