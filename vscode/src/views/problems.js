/** The Problems panel: the work tree's findings, and those recorded for the checked-out branch. */

import { statSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { editedSince, fileAt } from "../ledger/history.js";
import { lineRange, recordUri } from "../navigation.js";
import { queued } from "../queue.js";
import { place, ruleName, shortCommit } from "../text.js";
import { workTreeUri } from "./workTreeStatus.js";

/** @import { Finding } from "../documents.js" */
/** @import { Repository } from "../ledger/repository.js" */
/** @import { WorkTrees } from "../ledger/workTrees.js" */
/** @import { Workspace } from "../ledger/workspace.js" */

/** @typedef {[vscode.Uri, vscode.Diagnostic[]]} Entry */

const { Error, Warning, Information } = vscode.DiagnosticSeverity;
const SEVERITIES = { NON_CONFORME: Error, ESCALADE: Warning, RESERVE: Information, GO: Information };

/**
 * @param {Workspace} workspace
 * @param {WorkTrees} workTrees
 */
export function showProblems(workspace, workTrees) {
  const collection = vscode.languages.createDiagnosticCollection("crewgate");
  const draw = queued(async () => {
    const lists = workspace.repositories.map((each) => entries(each, workTrees.byRoot.get(each.root)?.verdict?.findings ?? []));
    const all = (await Promise.all(lists)).flat();
    collection.clear();
    collection.set(all);
  });
  /** @param {vscode.Uri} uri */
  const isCited = (uri) => {
    const held = workspace.holding(uri);
    return collection.has(uri) || held?.repository.overview?.checked_out.some(({ path }) => path === held.path);
  };
  // Agents and Git edit files too, and no save follows.
  const files = vscode.workspace.createFileSystemWatcher("**", true);
  const onDisk = (/** @type {vscode.Uri} */ uri) => isCited(uri) && draw(null);
  return vscode.Disposable.from(
    collection,
    files,
    files.onDidChange(onDisk),
    files.onDidDelete(onDisk),
    workTrees.onDidChange(() => draw(null)), // which follows every change of the workspace
    vscode.workspace.onDidChangeTextDocument(({ document }) => isCited(document.uri) && draw(null)),
  );
}

/**
 * @param {Repository} repository
 * @param {Finding[]} current
 * @returns {Promise<Entry[]>}
 */
async function entries(repository, current) {
  const { root, overview } = repository;
  const seen = new Set(current.map(({ fingerprint }) => fingerprint));
  const recorded = (overview?.checked_out ?? []).filter(({ fingerprint }) => !seen.has(fingerprint));
  const unsaved = new Set(vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.fsPath));
  /** @type {Map<string, string[]>} */
  const edited = new Map();
  for (const commit of new Set(recorded.map((finding) => finding.commit))) {
    edited.set(commit, await editedSince(root, commit, [...new Set(recorded.flatMap(({ path }) => path ?? []))]));
  }

  /** @type {Entry[]} */
  const found = current.map((finding) => placed(root, finding, "crewgate, work tree", workTreeUri(root)));
  for (const finding of recorded) {
    const { path, commit, workflow } = finding;
    const source = `crewgate, ${workflow} at ${shortCommit(commit)}`;
    if (path && (edited.get(commit)?.includes(path) || unsaved.has(join(root, path)))) {
      // Its line is only true of the file as it was judged.
      found.push([fileAt(root, commit, path), [diagnostic(finding, source, "From an older commit. ")]]);
    } else {
      found.push(placed(root, finding, source, recordUri(repository, finding.ledger, finding.verdict)));
    }
  }
  return found;
}

/**
 * At its file. A finding on a whole change, a folder or a deleted file opens its verdict instead.
 * @param {string} root
 * @param {Finding} finding
 * @param {string} source
 * @param {vscode.Uri} verdict
 * @returns {Entry}
 */
function placed(root, finding, source, verdict) {
  const file = join(root, finding.path ?? "");
  if (isFile(file)) {
    return [vscode.Uri.file(file), [diagnostic(finding, source)]];
  }
  return [verdict, [diagnostic({ ...finding, line: null }, source, finding.path ? `${place(finding)}: ` : "")]];
}

/** @param {string} path */
function isFile(path) {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * @param {Finding} finding
 * @param {string} source
 */
function diagnostic(finding, source, note = "") {
  const marked = new vscode.Diagnostic(lineRange(finding.line), `${note}${finding.status}: ${finding.message}`, SEVERITIES[finding.status]);
  return Object.assign(marked, { source, code: ruleName(finding) });
}
