import { basename } from "node:path";
import * as vscode from "vscode";
import { oneLine, place, ruleName, shortCommit, withoutMarkup } from "../text.js";

/** @import { Judgement, WorkTrees } from "../ledger/workTrees.js" */

const SCHEME = "crewgate-work-tree";
const WORST_FIRST = ["no verdict", "NON_CONFORME", "ESCALADE", "RESERVE", "judging…", "GO"];

/**
 * The work tree's whole verdict, as a read-only document.
 * @param {string} root
 */
export function workTreeUri(root) {
  return vscode.Uri.from({ scheme: SCHEME, path: `/Work tree of ${basename(root)}`, query: root });
}

/**
 * Problems is empty both when all is well and when the judge failed. This tells which.
 * @param {WorkTrees} workTrees
 */
export function showWorkTreeStatus(workTrees) {
  const item = vscode.window.createStatusBarItem("crewgate.workTree", vscode.StatusBarAlignment.Left);
  item.name = "crewgate: work tree";
  item.command = "workbench.actions.view.problems";
  /** @type {vscode.EventEmitter<vscode.Uri>} */
  const rewritten = new vscode.EventEmitter();
  const documents = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: rewritten.event,
    provideTextDocumentContent({ query }) {
      const judgement = workTrees.byRoot.get(query);
      const findings = judgement?.verdict?.findings.map((each) => `\n${each.status} ${ruleName(each)} ${place(each)}\n${each.message}\n${each.required_action}`);
      return judgement ? [...account(judgement), ...(findings ?? [])].join("\n") : "The work tree has not been judged yet.";
    },
  });
  const following = workTrees.onDidChange(() => {
    const all = [...workTrees.byRoot];
    const [worst] = [...workTrees.byRoot.values()].sort((a, b) => WORST_FIRST.indexOf(statusOf(a)) - WORST_FIRST.indexOf(statusOf(b)));
    item.text = worst ? withoutMarkup(headline(worst)) : "";
    item.tooltip = all.map(([root, judgement]) => `${basename(root)}: ${account(judgement).join("\n")}`).join("\n\n");
    item[worst ? "show" : "hide"]();
    all.forEach(([root]) => rewritten.fire(workTreeUri(root)));
  });
  return vscode.Disposable.from(item, documents, rewritten, following);
}

/** @param {Judgement} judgement */
function statusOf({ verdict, isOutdated }) {
  return isOutdated ? "judging…" : (verdict?.pmo_verdict.status ?? "no verdict");
}

/** @param {Judgement} judgement */
function headline(judgement) {
  const { verdict, idleContracts, isOutdated } = judgement;
  const agent = verdict?.subject.claimed_by;
  const remarks = isOutdated ? [] : [agent && `as ${agent}`, idleContracts?.length && "edited contracts not applied"];
  return [`Work tree: ${statusOf(judgement)}`, ...remarks].filter(Boolean).join(" · ");
}

/**
 * The reason, and what the judge did not take into account.
 * @param {Judgement} judgement
 */
function account({ verdict, failure, idleContracts = [], forgesWorkflow }) {
  if (!verdict) {
    return [oneLine(failure ?? "Judging…", 600)];
  }
  const { base, base_ref, claimed_by } = verdict.subject;
  const where = base_ref ?? shortCommit(base);
  return [
    oneLine(verdict.pmo_verdict.reason, 600),
    claimed_by
      ? `Judged as the work of ${claimed_by}.`
      : "Uncommitted work is judged as a person's. To apply an agent's rules, name it in the setting crewgate.agent.",
    idleContracts.length > 0 && `The contracts of ${where} apply. Not until they land there: ${oneLine(idleContracts.join(", "), 300)}.`,
    forgesWorkflow && `The forge's decisions on ${forgesWorkflow} do not count here.`,
  ].filter((line) => typeof line === "string");
}
