/** Completion in contracts and crews, from crewgate's JSON Schemas. It runs nothing of the workspace's. */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import { kindOf } from "./files.js";
import { suggestions } from "./suggestions.js";

// A crew may be a folder, whose files each hold one part of it.
/** @type {Record<string, string[]>} */
const CREW_PARTS = { agents: ["agents"], tasks: ["tasks"], agent: ["agents", "*"], task: ["tasks", "*"] };
const { Property, Value } = vscode.CompletionItemKind;

/** @param {vscode.Uri} home */
export function offerCompletion(home) {
  return vscode.languages.registerCompletionItemProvider(
    { language: "yaml", pattern: "**/{contracts,crews}/**" },
    {
      async provideCompletionItems(document, position) {
        // A folder named contracts above the workspace does not count.
        const kind = kindOf(vscode.workspace.asRelativePath(document.uri, true), document.getText());
        if (!kind) {
          return [];
        }
        const schema = await readFile(join(home.fsPath, "schemas", `${kind in CREW_PARTS ? "crew" : kind}.schema.json`), "utf8");
        const before = document.getText(new vscode.Range(new vscode.Position(0, 0), position));
        const range = document.getWordRangeAtPosition(position, /\w[\w-]*/);
        return suggestions(JSON.parse(schema), before, CREW_PARTS[kind]).map(({ label, isKey, description }) => ({
          label,
          range,
          kind: isKey ? Property : Value,
          documentation: description,
          insertText: isKey ? `${label}: ` : label,
        }));
      },
    },
  );
}
