/** `crewgate validate` in the editor: its messages at their lines, and above each rule what it is bound to. */

import { join } from "node:path";
import * as vscode from "vscode";
import { crewgate } from "../ledger/programs.js";
import { lineRange } from "../navigation.js";
import { queued } from "../queue.js";
import { messageOf, oneLine, parsed, printable, withoutMarkup } from "../text.js";
import { kindOf } from "./files.js";

/** @import { Workspace } from "../ledger/workspace.js" */

/** @typedef {{ id: string; line: number; bound_to?: string; except?: string[]; status?: string; suggestion?: string }} Binding */

const MESSAGE = /^(?:crewgate: )?(warning: )?((?:contracts|crews)\/.+?\.ya?ml)(?::(\d+))?: (.+)$/gm;

/** @param {Workspace} workspace */
export function validateContracts(workspace) {
  const collection = vscode.languages.createDiagnosticCollection("crewgate validate");
  /** @type {vscode.EventEmitter<void>} */
  const changed = new vscode.EventEmitter();
  /** @type {Map<string, { text: string; rules: Binding[] }>} */
  const validated = new Map();

  /** @param {vscode.TextDocument} document */
  function placeOf(document) {
    const held = workspace.holding(document.uri);
    const kind = held && /^(contracts|crews)\//.test(held.path) && kindOf(held.path, document.getText());
    return held && kind ? { root: held.repository.root, path: held.path, kind } : undefined;
  }

  const validate = queued(async (/** @type {vscode.TextDocument} */ document) => {
    const place = placeOf(document);
    if (!place || document.isClosed) {
      return;
    }
    const text = document.getText();
    validated.set(document.uri.fsPath, { text, rules: [] });
    try {
      const { messages, rules } = await survey(place);
      collection.forEach((uri) => workspace.holding(uri)?.repository.root === place.root && collection.delete(uri));
      collection.set(messages);
      validated.set(document.uri.fsPath, { text, rules });
    } catch (error) {
      collection.set(document.uri, [marked(`Not validated: ${messageOf(error)}`, 1, true)]);
    }
    changed.fire();
  });

  /** Each contract or crew on screen, if it is saved and its text is new. */
  function validateVisible() {
    for (const { document } of vscode.window.visibleTextEditors) {
      if (!document.isDirty && placeOf(document) && validated.get(document.uri.fsPath)?.text !== document.getText()) {
        validate(document);
      }
    }
  }

  return vscode.Disposable.from(
    collection,
    changed,
    workspace.onDidChange(validateVisible),
    vscode.window.onDidChangeVisibleTextEditors(validateVisible),
    vscode.workspace.onDidChangeTextDocument(validateVisible),
    vscode.workspace.onDidSaveTextDocument(validate),
    vscode.languages.registerCodeLensProvider(
      { language: "yaml", scheme: "file" },
      {
        onDidChangeCodeLenses: changed.event,
        provideCodeLenses(document) {
          const known = validated.get(document.uri.fsPath);
          return known?.text === document.getText() ? known.rules.map(lens) : [];
        },
      },
    ),
  );
}

/** @param {{ root: string; path: string; kind: string }} place */
async function survey({ root, path, kind }) {
  const whole = await crewgate(root, "validate", "--format", "json");
  // The policy is read only up to its first fault, which may be in another file.
  const isHidden = whole.code !== 0 && ["contract", "policy"].includes(kind) && !whole.stderr.includes(`crewgate: ${path}`);
  const own = isHidden ? await crewgate(root, "validate", "--format", "json", "--", path) : whole;
  const said = new Map([...`${whole.stderr}\n${own.stderr}`.matchAll(MESSAGE)].map((match) => [match[0], match]));
  /** @type {[vscode.Uri, vscode.Diagnostic[]][]} */
  const messages = [...said.values()].map(([, warning, file = "", line, text = ""]) => [
    vscode.Uri.file(join(root, file)),
    [marked(text, Number(line ?? 1), Boolean(warning))],
  ]);
  if (whole.code !== 0 && [...said.values()].every(([, warning]) => warning)) {
    messages.push([vscode.Uri.file(join(root, path)), [marked(oneLine(whole.stderr.slice(-600), 600), 1, false)]]);
  }
  /** @type {{ file: string; rules: Binding[] }[]} */
  const modules = own.code === 0 ? parsed(own.stdout).modules : [];
  return { messages, rules: modules.filter(({ file }) => file === path).flatMap(({ rules }) => rules) };
}

/**
 * @param {string} text
 * @param {number} line
 * @param {boolean} isWarning
 */
function marked(text, line, isWarning) {
  const { Error, Warning } = vscode.DiagnosticSeverity;
  return Object.assign(new vscode.Diagnostic(lineRange(line), printable(text), isWarning ? Warning : Error), { source: "crewgate validate" });
}

/** @param {Binding} binding */
function lens({ id, line, bound_to, except = [], status, suggestion }) {
  const but = except.length ? `, except in ${except.join(", ")}` : "";
  const title = bound_to ? `${id}: bound to ${bound_to}${but} (${status})` : `${id}: unchecked; try check: ${suggestion}`;
  return new vscode.CodeLens(lineRange(line), { title: withoutMarkup(oneLine(title)), command: "" });
}
