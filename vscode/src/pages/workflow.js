import { stateOf, verdictSteps } from "../status.js";
import { shortcuts } from "../targets.js";
import { counted, oneLine, shortCommit } from "../text.js";
import { positions } from "./conflicts.js";
import { covered, grounds, outcomeOf, toDecide } from "./decisions.js";
import { element, labelled } from "./elements.js";
import { flowOf } from "./flow.js";
import { badge, damage, link, quiet, quoted, section, table, toneOf } from "./parts.js";
import { round } from "./rounds.js";

/** @import { Detail } from "../documents.js" */

/** @param {Detail} detail */
export function workflowPage(detail) {
  const { workflow, ledger, story, flow } = detail;
  const steps = verdictSteps(detail).reverse();
  const facts = [detail.closed && "closed", detail.date, detail.crew && `crew ${detail.crew}`, ledger].filter(Boolean);
  const assumptions = flow?.assumptions.map(({ agent, text }) => [agent, quoted(text)]);
  const decisions = detail.decisions.map((decision) => [
    link({ kind: "record", ledger, path: decision.path }, outcomeOf(decision)),
    decision.date,
    covered(decision),
    grounds(decision),
  ]);
  const landings = detail.landings.map(({ commit, how, date, is_date_exact, outcome, cause, since }) => [
    [shortCommit(commit), element("div.quiet", how)],
    [date, !is_date_exact && quiet(" or later")],
    [element("b", outcome), quoted(cause), ...since.map(({ text }) => quoted(quiet("Since: "), text))],
  ]);
  return [
    element("h1", story ? `${workflow}: ${oneLine(story.title)}` : workflow),
    element("p", badge(stateOf(detail)), quiet(` · ${facts.join(" · ")}`)),
    labelled("Artefacts", element("nav", shortcuts(detail).map(({ label, target }) => link(target, label)))),
    detail.status && Object.assign(element(`div.card.outcome.${toneOf(stateOf(detail))}`, outcome(detail)), { role: "status" }),
    damage(detail.problems.map((problem) => ({ ...problem, ledger }))),
    landings.length > 0 && section("Landed", table({ Commit: 22, Date: 13, Outcome: 65 }, landings)),
    steps.length > 0 && section("Flow", flowOf(detail)),
    flow && flow.conflicts.length > 0 && section("Conflicts and questions", flow.conflicts.map(positions)),
    section("Verdicts, latest first", steps.length ? steps.map((step, index) => round(step, ledger, index === 0)) : element("p.quiet", "No verdict can be read.")),
    assumptions && section("Assumptions", table({ Agent: 22, Assumption: 78 }, assumptions, "No agent declared one.")),
    section("Decisions", table({ Decision: 22, Date: 13, Covers: 35, Reason: 30 }, decisions, "No human has decided anything here.")),
  ];
}

/** @param {Detail} detail */
function outcome(detail) {
  const { how_to_decide, to_decide, waiting_since, waiver_expired, has_lapsed, finding_count } = detail;
  if (how_to_decide) {
    return [
      element("b", `Needs a human since ${waiting_since}. One decision covers ${counted(to_decide.length, "finding")}:`),
      labelled("To decide", toDecide(detail)),
      element("div.quiet", `To decide, ${how_to_decide.where}: `, element("code", how_to_decide.command)),
    ];
  }
  return [
    waiver_expired && element("b", `This verdict was ${detail.status} under a waiver that has since expired.`),
    quoted(detail.reason),
    (finding_count > 0 || has_lapsed) && quoted(quiet("Required action: "), detail.required_action),
  ];
}
