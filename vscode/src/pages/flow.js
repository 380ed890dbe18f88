/** The picture of a workflow: how its change was made, then each gate that it went through. */

import { verdictSteps } from "../status.js";
import { storyTarget } from "../targets.js";
import { counted, shortCommit } from "../text.js";
import { outcomeOf } from "./decisions.js";
import { element, labelled } from "./elements.js";
import { badge, link } from "./parts.js";

/** @import { Agent, CrewFlow, Detail, Subject, Verdict } from "../documents.js" */

/** @param {Detail} detail */
export function flowOf(detail) {
  const { story, flow, ledger } = detail;
  const subject = verdictSteps(detail).at(-1)?.verdict.subject;
  const making = element("ol.making", story && card("Story", link(storyTarget(detail), story.path)), flow ? crew(flow) : subject && change(subject));
  const gates = detail.history.map((step) => {
    const record = /** @type {const} */ ({ kind: "record", ledger, path: step.path });
    if ("decision" in step) {
      return card("Human decision", link(record, outcomeOf(step.decision.pmo_decision)), ".decision");
    }
    const { status } = step.verdict.pmo_verdict;
    return card(gateName(step.verdict), link(record, badge(status)), `.${status}`);
  });
  const judging = element("div.scroller", labelled("Gates and verdicts", element("ol.gates", gates)));
  return element("div.flow", labelled("The change", making), element("div.pmo", judging));
}

/** @param {Verdict} verdict */
export function gateName({ gate, dossier: { round } }) {
  return round === undefined ? gate : `Round ${round} · ${gate}`;
}

/**
 * @param {string} caption
 * @param {HTMLElement} content
 */
function card(caption, content, classes = "") {
  return element("li", element(`div.card${classes}`, element("small", caption), content));
}

/** @param {CrewFlow} flow */
function crew({ start, agents, synthesis: { branch, commit } }) {
  return [
    element("li", labelled("Agent branches", element("ul.branches", agents.map((agent) => agentBranch(agent, start))))),
    card(`Synthesis · ${shortCommit(commit)}`, link({ kind: "diff", title: branch, from: start, to: commit }, branch)),
  ];
}

/**
 * @param {Agent} agent
 * @param {string} start
 */
function agentBranch({ branch, commit, files, tasks, rounds }, start) {
  const work = tasks.map(({ task, outcome }) => (outcome === "delivered" ? task : `${task} (${outcome ?? "not done"})`));
  const facts = [work.join(", "), counted(files.length, "file"), ...(rounds > 1 ? [counted(rounds, "round")] : [])];
  const diff = link(commit ? { kind: "diff", title: branch, from: start, to: commit, paths: files } : undefined, branch);
  return element("li", element("div.card", diff, element("small", facts.join(" · "))));
}

/** @param {Subject} subject */
function change({ head, head_ref, merge_base }) {
  const title = head_ref ?? shortCommit(head);
  const diff = link(merge_base ? { kind: "diff", title, from: merge_base, to: head } : undefined, title);
  return card(`${merge_base ? "Change" : "Whole tree"} · ${shortCommit(head)}`, diff);
}
