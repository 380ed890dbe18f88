/** Runs Git and crewgate, never through a shell. */

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { FORMAT } from "../status";
import { oneLine, printable } from "../text";

const LIMITS = { maxBuffer: 512 * 1024 * 1024, timeout: 300_000 };
// Show the very objects that the judge read.
const GIT_VARIABLES = { GIT_NO_REPLACE_OBJECTS: "1", GIT_LITERAL_PATHSPECS: "1", GIT_OPTIONAL_LOCKS: "0" };

export class MissingProgram extends Error {}

export function git(folder: string, ...words: string[]): Promise<string> {
  return run("git", words, folder, GIT_VARIABLES);
}

export function optionalGit(folder: string, ...words: string[]): Promise<string | undefined> {
  return git(folder, ...words).catch(() => undefined);
}

export async function readStatus<T>(root: string, workflow?: string): Promise<T> {
  const program = findCrewgate(root);
  const output = await run(program, ["status", "--format", "json", ...(workflow ? ["--", workflow] : [])], root);
  const format = /^\s*\{\s*"format":\s*(\d+)/.exec(output)?.[1];
  if (format === undefined) {
    throw new Error(`${program} printed no status: check that the setting crewgate.path names crewgate.`);
  }
  if (Number(format) !== FORMAT) {
    throw new Error(`crewgate prints format ${format} and this extension reads ${FORMAT}: install both from one release.`);
  }
  return JSON.parse(output, (_, value: unknown) => (typeof value === "string" ? printable(value) : value)) as T;
}

function findCrewgate(root: string): string {
  const setting = vscode.workspace.getConfiguration("crewgate", vscode.Uri.file(root)).get<string>("path", "").trim();
  const folders = [
    ...(process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder)),
    join(root, ".venv/bin"),
    join(homedir(), ".local/bin"),
  ];
  const candidates = setting.includes("/")
    ? [resolve(root, setting.replace(/^~(?=\/)/, homedir()))]
    : folders.map((folder) => join(folder, setting || "crewgate"));
  const found = candidates.find((path) => existsSync(path));
  if (!found) {
    throw new MissingProgram(`${setting || "crewgate"} was not found: install crewgate, or give its path in the setting crewgate.path.`);
  }
  return found;
}

async function run(program: string, words: string[], cwd: string, variables = {}): Promise<string> {
  if (!vscode.workspace.isTrusted) {
    throw new Error("The dashboard runs no program in Restricted Mode: trust this workspace first.");
  }
  try {
    const env = { ...process.env, ...variables };
    return (await promisify(execFile)(program, words, { cwd, env, ...LIMITS })).stdout;
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new Error(oneLine(stderr?.slice(-600) || message, 600), { cause: error });
  }
}
