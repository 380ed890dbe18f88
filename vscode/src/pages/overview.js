import { STATUSES, stateOf } from "../status.js";
import { workflowTarget } from "../targets.js";
import { counted, oneLine, progressOf, ruleName } from "../text.js";
import { covered, grounds, toDecide } from "./decisions.js";
import { element, labelled } from "./elements.js";
import { badge, damage, inRepository, link, section, table, toneOf } from "./parts.js";

/** @import { LiveRun, Overview } from "../documents.js" */
/** @import { RepositoryStatus } from "./page.js" */

/** @param {RepositoryStatus[]} repositories */
export function overviewPage(repositories) {
  const sum = (/** @type {(totals: Overview["totals"]) => number} */ figure) =>
    repositories.reduce((total, { overview }) => total + (overview ? figure(overview.totals) : 0), 0);
  const states = repositories.flatMap(({ overview }) => overview?.workflows.map(stateOf) ?? []);
  const tiles = [...STATUSES, ...new Set(states.filter((state) => state === "waiver expired"))].map((state) =>
    element(`li.card.${toneOf(state)}`, element("b", states.filter((each) => each === state).length), badge(state)),
  );
  const articles = repositories.map(({ root, name, overview, failure }) => {
    const heading = repositories.length > 1 && element("h2.repository", name);
    return labelled(name, inRepository(root, heading, overview ? figures(overview) : element("p", failure ?? "Reading the ledger…")));
  });
  return element(
    "div",
    element("h1", "PMO overview"),
    element("p.quiet", `${counted(sum((totals) => totals.workflows), "workflow")}, ${counted(sum((totals) => totals.verdicts), "verdict")}`),
    labelled("Totals by status", element("ul.tiles", tiles)),
    repositories.flatMap(({ runs }) => runs.map(running)),
    articles.length ? articles : element("p", "No Git repository is open. Open one that crewgate governs."),
  );
}

/** @param {LiveRun} run */
function running({ workflow, round, message, tasks }) {
  const rows = tasks.map((task) => [task.agent, task.task, progressOf(task)]);
  return section(`Running: ${workflow}, round ${round}`, table({ Agent: 30, Task: 35, State: 35 }, rows, "Planning…"), element("p.quiet", oneLine(message)));
}

/** @param {Overview} overview */
function figures({ workflows, most_broken_rules, rework, expiring, problems }) {
  if (workflows.length === 0) {
    return element("p", "No verdict is recorded here yet. “crewgate run” and “crewgate judge --record” add one, and “git fetch” brings those of your forge.");
  }
  const expired = expiring.filter((waiver) => waiver.days_left < 0);
  const waiting = workflows.filter((row) => row.needs_human).map((row) => [link(workflowTarget(row), row.workflow), row.waiting_since, toDecide(row, 300)]);
  const broken = most_broken_rules.map(({ rule, module, workflows }) => [
    link(module ? { kind: "rule", rule, module } : undefined, ruleName({ rule, module })),
    bar(workflows, most_broken_rules[0]?.workflows),
  ]);
  const reworked = rework.map(({ agent, rounds }) => [agent, bar(rounds, rework[0]?.rounds)]);
  return [
    expired.length > 0 && section("Expired waivers", waivers(expired)),
    section("Needs a human, oldest first", table({ Workflow: 22, Since: 13, "To decide": 65 }, waiting, "Nothing waits for a human.")),
    damage(problems),
    element(
      "div.columns",
      section("Most broken rules", table({ Rule: 55, Workflows: 45 }, broken, "No rule was broken.")),
      section("Rework by agent", table({ Agent: 55, Rounds: 45 }, reworked, "No crew has delivered.")),
    ),
    section("Waivers about to expire", waivers(expiring.filter((waiver) => waiver.days_left >= 0))),
  ];
}

/** @param {Overview["expiring"]} list */
function waivers(list) {
  const rows = list.map((waiver) => [
    link(workflowTarget(waiver), waiver.workflow),
    [waiver.until, element("div.quiet", timeLeft(waiver.days_left))],
    covered(waiver),
    grounds(waiver),
  ]);
  return table({ Workflow: 22, "Last day": 13, Covers: 35, Reason: 30 }, rows, "No waiver is near its last day.");
}

/**
 * @param {number} value
 * @param {number | undefined} most
 */
function bar(value, most) {
  return element("span.bar", element("span", value), Object.assign(element("progress"), { ariaHidden: "true", max: most || 1, value }));
}

/** @param {number} days */
function timeLeft(days) {
  if (days < 0) {
    return `${counted(-days, "day")} ago`;
  }
  return days === 0 ? "today" : `in ${counted(days, "day")}`;
}
