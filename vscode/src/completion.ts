/** Completion in contracts and crews, from crewgate's JSON Schemas. It runs nothing of the workspace's. */

import * as vscode from "vscode";
import type { Completer, Suggestion } from "./yaml";

const SCHEMAS = [
  ["policy", /\/contracts\/pmo\.ya?ml$/],
  ["contract", /\/contracts\/.+\.ya?ml$/],
  ["crew", /\/crews\/[^/]+(\/config|\/crew)?\.ya?ml$/],
  ["agents", /\/crews\/[^/]+\/agents\.ya?ml$/],
  ["tasks", /\/crews\/[^/]+\/tasks\.ya?ml$/],
  ["agent", /\/crews\/[^/]+\/agents\/[^/]+\.ya?ml$/],
  ["task", /\/crews\/[^/]+\/tasks\/[^/]+\.ya?ml$/],
] as const;
// Numbers of the Language Server Protocol.
const PROPERTY_KIND = 10;
const SNIPPET_FORMAT = 2;

export function offerCompletion(home: vscode.Uri): vscode.Disposable {
  let completer: Completer | undefined;
  return vscode.languages.registerCompletionItemProvider(
    { language: "yaml", pattern: "**/{contracts,crews}/**" },
    {
      async provideCompletionItems(document, position) {
        const schema = schemaOf(document);
        if (!schema) {
          return [];
        }
        completer ??= (await import("./yaml.js")).createCompleter(vscode.Uri.joinPath(home, "dist").fsPath);
        return (await completer(schema, document.getText(), position)).map(asItem);
      },
    },
  );
}

function schemaOf({ uri }: vscode.TextDocument): string | undefined {
  // A folder named contracts above the workspace does not count.
  const path = `/${vscode.workspace.asRelativePath(uri, true)}`;
  return SCHEMAS.find(([, pattern]) => pattern.test(path))?.[0];
}

function asItem({ label, kind, documentation, filterText, sortText, textEdit, insertText, insertTextFormat }: Suggestion): vscode.CompletionItem {
  const text = textEdit?.newText ?? insertText ?? label;
  const span = textEdit && "range" in textEdit ? textEdit.range : undefined;
  return {
    label,
    filterText,
    sortText,
    kind: kind === PROPERTY_KIND ? vscode.CompletionItemKind.Property : vscode.CompletionItemKind.Value,
    documentation: typeof documentation === "object" ? documentation.value : documentation,
    insertText: insertTextFormat === SNIPPET_FORMAT ? new vscode.SnippetString(text) : text,
    range: span && new vscode.Range(span.start.line, span.start.character, span.end.line, span.end.character),
  };
}
