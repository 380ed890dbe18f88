/** Opens what a target names. */

import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import * as vscode from "vscode";
import { changedFiles, fileAt, hasCommit, holdsFile, requireCommit, sidesOf } from "./ledger/history.js";
import { sameRule, verdictSteps } from "./status.js";
import { ruleName, shortCommit } from "./text.js";

/** @import { Repository } from "./ledger/repository.js" */
/** @import { Target } from "./targets.js" */

/**
 * @template Kind
 * @typedef {Extract<Target, { kind: Kind }>} Of
 */

/**
 * @param {Repository} repository
 * @param {Exclude<Target, Of<"workflow">>} target
 */
export async function open(repository, target) {
  switch (target.kind) {
    case "record":
      return show(recordUri(repository, target.ledger, target.path));
    case "file":
      return openFile(repository.root, target);
    case "story":
      return openStory(repository.root, target);
    case "rule":
      return openRule(repository, target);
    case "diff":
      return openDiff(repository.root, target);
    case "forge":
      return openForge(target.url);
  }
}

/**
 * @param {Repository} repository
 * @param {string} ledger
 * @param {string} path
 */
export function recordUri(repository, ledger, path) {
  const tip = repository.overview?.ledgers.find((each) => each.ledger === ledger)?.tip;
  if (!tip) {
    throw new Error(`The ledger ${ledger} is no longer here: fetch it, then refresh.`);
  }
  return fileAt(repository.root, tip, path);
}

/** @param {number | null | undefined} line */
export function lineRange(line) {
  const index = Math.max((line ?? 1) - 1, 0);
  return new vscode.Range(index, 0, index, Number.MAX_SAFE_INTEGER);
}

/**
 * @param {vscode.Uri} uri
 * @param {number | null} [line]
 */
async function show(uri, line) {
  await vscode.window.showTextDocument(uri, { selection: line ? lineRange(line) : undefined });
}

/**
 * @param {string} root
 * @param {Of<"file">} file
 */
async function openFile(root, { commit, path, line, before }) {
  await requireCommit(root, commit);
  // A finding may be about a file that the change deleted.
  for (const each of before ? [commit, before] : [commit]) {
    if (await holdsFile(root, each, path)) {
      return show(fileAt(root, each, path), line);
    }
  }
  throw new Error(`${path} is no file in ${shortCommit(commit)}: a later commit of the change removed it, or it is a submodule.`);
}

/**
 * @param {string} root
 * @param {Of<"story">} story
 */
async function openStory(root, { commit, path }) {
  if ((await hasCommit(root, commit)) && (await holdsFile(root, commit, path))) {
    return show(fileAt(root, commit, path));
  }
  const file = resolve(root, path);
  if (!file.startsWith(root + sep) || !existsSync(file)) {
    throw new Error(`The story ${path} is in neither the judged commit nor the work tree: fetch, or ask its author to commit it.`);
  }
  return show(vscode.Uri.file(file));
}

/**
 * @param {Repository} repository
 * @param {Of<"rule">} rule
 */
async function openRule(repository, rule) {
  const workflow = rule.in ?? repository.overview?.workflows.find((row) => row.broken_rules.some((each) => sameRule(each, rule)));
  const steps = workflow ? verdictSteps(await repository.detail(workflow)) : [];
  const written = steps.flatMap((step) => step.rules).findLast((each) => sameRule(each, rule));
  if (!written) {
    throw new Error(`${ruleName(rule)} is built into crewgate, or its contract's commit is not fetched yet.`);
  }
  return openFile(repository.root, { kind: "file", ...written });
}

/**
 * @param {string} root
 * @param {Of<"diff">} diff
 */
async function openDiff(root, { title, from, to, paths }) {
  const changed = await changedFiles(root, from, to, paths);
  if (changed.length === 0) {
    throw new Error(`${title} changes no file.`);
  }
  const files = changed.map((change) => sidesOf(root, from, to, change));
  await vscode.commands.executeCommand("vscode.changes", title, files);
}

/** @param {string} url */
async function openForge(url) {
  if (!/^https?:\/\//.test(url)) {
    throw new Error(`${url} is no web page: check the remote's URL.`);
  }
  // A string is opened as it is, where a Uri would have its query encoded again.
  await vscode.commands.executeCommand("vscode.open", url);
}
