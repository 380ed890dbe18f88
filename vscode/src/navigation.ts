/** Opens what a target names. */

import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import * as vscode from "vscode";
import { changedPaths, fileAt, hasCommit, holdsFile, requireCommit } from "./ledger/history";
import type { Repository } from "./ledger/repository";
import { sameRule, verdictSteps } from "./status";
import type { Target } from "./targets";
import { ruleName, shortCommit } from "./text";

type Of<Kind> = Extract<Target, { kind: Kind }>;

export async function open(repository: Repository, target: Exclude<Target, Of<"workflow">>): Promise<void> {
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

export function recordUri(repository: Repository, ledger: string, path: string): vscode.Uri {
  const tip = repository.overview?.ledgers.find((each) => each.ledger === ledger)?.tip;
  if (!tip) {
    throw new Error(`The ledger ${ledger} is no longer here: fetch it, then refresh.`);
  }
  return fileAt(repository.root, tip, path);
}

export function lineRange(line: number | null | undefined): vscode.Range {
  const index = Math.max((line ?? 1) - 1, 0);
  return new vscode.Range(index, 0, index, Number.MAX_SAFE_INTEGER);
}

async function show(uri: vscode.Uri, line?: number | null): Promise<void> {
  await vscode.window.showTextDocument(uri, { selection: line ? lineRange(line) : undefined });
}

async function openFile(root: string, { commit, path, line, before }: Of<"file">): Promise<void> {
  await requireCommit(root, commit);
  // A finding may be about a file that the change deleted.
  for (const each of before ? [commit, before] : [commit]) {
    if (await holdsFile(root, each, path)) {
      return show(fileAt(root, each, path), line);
    }
  }
  throw new Error(`${path} is no file in ${shortCommit(commit)}: a later commit of the change removed it, or it is a submodule.`);
}

async function openStory(root: string, { commit, path }: Of<"story">): Promise<void> {
  if ((await hasCommit(root, commit)) && (await holdsFile(root, commit, path))) {
    return show(fileAt(root, commit, path));
  }
  const file = resolve(root, path);
  if (!file.startsWith(root + sep) || !existsSync(file)) {
    throw new Error(`The story ${path} is in neither the judged commit nor the work tree: fetch, or ask its author to commit it.`);
  }
  return show(vscode.Uri.file(file));
}

async function openRule(repository: Repository, rule: Of<"rule">): Promise<void> {
  const workflow = rule.in ?? repository.overview?.workflows.find((row) => row.broken_rules.some((each) => sameRule(each, rule)));
  const steps = workflow ? verdictSteps(await repository.detail(workflow)) : [];
  const written = steps.flatMap((step) => step.rules).findLast((each) => sameRule(each, rule));
  if (!written) {
    throw new Error(`${ruleName(rule)} is built into crewgate, or its contract's commit is not fetched yet.`);
  }
  return openFile(repository.root, { kind: "file", ...written });
}

async function openDiff(root: string, { title, from, to, paths }: Of<"diff">): Promise<void> {
  const changed = await changedPaths(root, from, to, paths);
  if (changed.length === 0) {
    throw new Error(`${title} changes no file.`);
  }
  const files = changed.map((path) => [fileAt(root, to, path), fileAt(root, from, path), fileAt(root, to, path)]);
  await vscode.commands.executeCommand("vscode.changes", title, files);
}

async function openForge(url: string): Promise<void> {
  if (!/^https?:\/\//.test(url)) {
    throw new Error(`${url} is no web page: check the remote's URL.`);
  }
  // A string is opened as it is, where a Uri would have its query encoded again.
  await vscode.commands.executeCommand("vscode.open", url);
}
