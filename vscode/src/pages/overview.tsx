import { STATUSES, type Overview } from "../status";
import { workflowTarget } from "../targets";
import { counted, oneLine, ruleName } from "../text";
import type { RepositoryStatus } from "./page";
import { Badge, Damage, Link, Quoted, Root, Section, Table } from "./parts";

export function OverviewPage({ repositories }: { repositories: RepositoryStatus[] }) {
  const sum = (figure: (totals: Overview["totals"]) => number) =>
    repositories.reduce((total, { overview }) => total + (overview ? figure(overview.totals) : 0), 0);
  return (
    <>
      <h1>PMO overview</h1>
      <p class="quiet">
        {counted(sum((totals) => totals.workflows), "workflow")}, {counted(sum((totals) => totals.verdicts), "verdict")}
      </p>
      <ul class="tiles" aria-label="Totals by status">
        {STATUSES.map((status) => (
          <li class={`card ${status}`}>
            <b>{sum((totals) => totals.by_status[status])}</b> <Badge status={status} />
          </li>
        ))}
      </ul>
      {repositories.length === 0 && <p>No Git repository is open. Open one that crewgate governs.</p>}
      {repositories.map(({ root, name, overview, failure }) => (
        <Root.Provider key={root} value={root}>
          <article aria-label={name}>
            {repositories.length > 1 && <h2 class="repository">{name}</h2>}
            {overview ? <Figures overview={overview} /> : <p role="status">{failure ?? "Reading the ledger…"}</p>}
          </article>
        </Root.Provider>
      ))}
    </>
  );
}

function Figures({ overview }: { overview: Overview }) {
  const { workflows, most_broken_rules, rework, expiring, problems } = overview;
  if (workflows.length === 0) {
    return (
      <p>
        No verdict is recorded here yet. <code>crewgate run</code> and <code>crewgate judge --record</code> add one,
        and <code>git fetch</code> brings those of your forge.
      </p>
    );
  }
  return (
    <>
      <Section title="Needs a human, oldest first">
        <Table
          rows={workflows.filter((row) => row.needs_human)}
          headings={["Workflow", "Since", "Reason"]}
          empty="Nothing waits for a human."
          cells={(row) => [
            <Link to={workflowTarget(row)}>{row.workflow}</Link>,
            row.waiting_since,
            <Quoted>{oneLine(row.reason ?? "", 300)}</Quoted>,
          ]}
        />
      </Section>
      <Damage problems={problems} />
      <div class="columns">
        <Section title="Most broken rules">
          <Table
            rows={most_broken_rules}
            headings={["Rule", "Workflows"]}
            empty="No rule was broken."
            cells={({ rule, module, workflows }) => [
              <Link to={module ? { kind: "rule", rule, module } : undefined}>{ruleName({ rule, module })}</Link>,
              <Bar value={workflows} most={most_broken_rules[0]?.workflows} />,
            ]}
          />
        </Section>
        <Section title="Rework by agent">
          <Table
            rows={rework}
            headings={["Agent", "Rounds"]}
            empty="No crew has delivered."
            cells={({ agent, rounds }) => [agent, <Bar value={rounds} most={rework[0]?.rounds} />]}
          />
        </Section>
      </div>
      <Section title="Waivers about to expire">
        <Table
          rows={expiring}
          headings={["Workflow", "Last day", "Given by", "Reason"]}
          empty="No waiver is near its last day."
          cells={(waiver) => [
            <Link to={workflowTarget(waiver)}>{waiver.workflow}</Link>,
            `${waiver.until ?? ""} (${timeLeft(waiver.days_left)})`,
            waiver.by,
            <Quoted>{waiver.reason}</Quoted>,
          ]}
        />
      </Section>
    </>
  );
}

function Bar({ value, most }: { value: number; most: number | undefined }) {
  return (
    <span class="bar">
      <span>{value}</span>
      <progress aria-hidden="true" value={value} max={most || 1} />
    </span>
  );
}

function timeLeft(days: number): string {
  if (days < 0) {
    return "expired";
  }
  return days === 0 ? "today" : `in ${counted(days, "day")}`;
}
