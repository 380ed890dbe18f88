import { join } from "node:path";
import * as vscode from "vscode";
import { fileAt } from "../ledger/history";
import type { Repository } from "../ledger/repository";
import type { Workspace } from "../ledger/workspace";
import { lineRange, recordUri } from "../navigation";
import { ruleName, shortCommit } from "../text";

const { Error, Warning, Information } = vscode.DiagnosticSeverity;
const SEVERITIES = { NON_CONFORME: Error, ESCALADE: Warning, RESERVE: Information, GO: Information };

/** Keeps the checked-out branch's findings in the Problems panel. */
export function showProblems(workspace: Workspace): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection("crewgate");
  const following = workspace.onDidChange(() => {
    collection.clear();
    collection.set(workspace.repositories.flatMap(diagnostics));
  });
  return vscode.Disposable.from(collection, following);
}

function diagnostics(repository: Repository): [vscode.Uri, vscode.Diagnostic[]][] {
  return (repository.overview?.checked_out ?? []).map((finding) => {
    const range = lineRange(finding.line);
    const diagnostic = new vscode.Diagnostic(range, `${finding.status}: ${finding.message}`, SEVERITIES[finding.status]);
    diagnostic.source = "crewgate";
    diagnostic.code = ruleName(finding);
    if (!finding.path) {
      return [recordUri(repository, finding.ledger, finding.verdict), [diagnostic]];
    }
    // The work tree may have moved on since.
    const judged = new vscode.Location(fileAt(repository.root, finding.commit, finding.path), range);
    const note = `${finding.workflow}, as judged at ${shortCommit(finding.commit)}`;
    diagnostic.relatedInformation = [new vscode.DiagnosticRelatedInformation(judged, note)];
    return [vscode.Uri.file(join(repository.root, finding.path)), [diagnostic]];
  });
}
