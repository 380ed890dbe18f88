/** Runs Git and crewgate, never through a shell. */

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import * as vscode from "vscode";
import { oneLine, parsed } from "../text.js";

/** @typedef {{ code: number; stdout: string; stderr: string }} Ended */

const FORMAT = 1;
const LIMITS = { maxBuffer: 512 * 1024 * 1024, timeout: 300_000 };
// Show the very objects that the judge read.
const GIT_VARIABLES = { GIT_NO_REPLACE_OBJECTS: "1", GIT_LITERAL_PATHSPECS: "1", GIT_OPTIONAL_LOCKS: "0" };

export class MissingProgram extends Error {}

/**
 * @param {string} folder
 * @param {string[]} words
 */
export function git(folder, ...words) {
  return run("git", words, folder, GIT_VARIABLES).then(outputOf);
}

/**
 * @param {string} folder
 * @param {string[]} words
 * @returns {Promise<string | undefined>}
 */
export function optionalGit(folder, ...words) {
  return git(folder, ...words).catch(() => undefined);
}

/**
 * @param {string} root
 * @param {string[]} words
 */
export async function crewgate(root, ...words) {
  return run(findCrewgate(root), words, root);
}

/**
 * @template T
 * @param {string} root
 * @param {string} [workflow]
 * @returns {Promise<T>}
 */
export async function readStatus(root, workflow) {
  const program = findCrewgate(root);
  const output = outputOf(await run(program, ["status", "--format", "json", ...(workflow ? ["--", workflow] : [])], root));
  const format = /^\s*\{\s*"format":\s*(\d+)/.exec(output)?.[1];
  if (format === undefined) {
    throw new Error(`${program} printed no status: check that the setting crewgate.path names crewgate.`);
  }
  if (Number(format) !== FORMAT) {
    throw new Error(`crewgate prints format ${format} and this extension reads ${FORMAT}: run “crewgate extension” again.`);
  }
  return parsed(output);
}

/** @param {string} root */
function findCrewgate(root) {
  const setting = vscode.workspace.getConfiguration("crewgate", vscode.Uri.file(root)).get("path", "").trim();
  // `crewgate extension` notes where it ran from.
  const installer = vscode.extensions.getExtension("crewgate.crewgate")?.packageJSON.installedFrom;
  const folders = [
    ...(installer ? [installer] : []),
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

/**
 * Throws only if the program did not run to its end.
 * @param {string} program
 * @param {string[]} words
 * @param {string} cwd
 * @returns {Promise<Ended>}
 */
async function run(program, words, cwd, variables = {}) {
  if (!vscode.workspace.isTrusted) {
    throw new Error("The dashboard runs no program in Restricted Mode: trust this workspace first.");
  }
  const options = { cwd, env: { ...process.env, ...variables }, ...LIMITS };
  return new Promise((done, fail) => {
    execFile(program, words, options, (error, stdout, stderr) => {
      const code = error ? error.code : 0;
      return typeof code === "number" ? done({ code, stdout, stderr }) : fail(error);
    });
  });
}

/** @param {Ended} ended */
export function failureOf({ code, stderr }) {
  return new Error(oneLine(stderr.slice(-600) || `The program ended with exit code ${code}.`, 600));
}

/** @param {Ended} ended */
function outputOf(ended) {
  if (ended.code !== 0) {
    throw failureOf(ended);
  }
  return ended.stdout;
}
