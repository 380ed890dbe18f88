import { verdictSteps, type Detail } from "../status";
import { shortcuts } from "../targets";
import { oneLine } from "../text";
import { Positions } from "./conflicts";
import { Flow, outcomeOf } from "./flow";
import { Badge, Damage, Link, Quoted, Section, Table } from "./parts";
import { Round } from "./rounds";

export function WorkflowPage({ detail }: { detail: Detail }) {
  const { workflow, ledger, story, flow, decisions } = detail;
  const steps = verdictSteps(detail).reverse();
  const facts = [detail.closed && "closed", detail.date, detail.crew && `crew ${detail.crew}`, ledger].filter(Boolean);
  return (
    <>
      <h1>{story ? `${workflow}: ${oneLine(story.title)}` : workflow}</h1>
      <p>
        <Badge status={detail.status} /> <span class="quiet">· {facts.join(" · ")}</span>
      </p>
      <nav aria-label="Artefacts">{shortcuts(detail).map(({ label, target }) => <Link to={target}>{label}</Link>)}</nav>
      <Outcome detail={detail} />
      <Damage problems={detail.problems.map((problem) => ({ ...problem, ledger }))} />
      {steps.length > 0 && <Section title="Flow"><Flow detail={detail} /></Section>}
      {flow && flow.conflicts.length > 0 && (
        <Section title="Conflicts and questions">{flow.conflicts.map((conflict) => <Positions conflict={conflict} />)}</Section>
      )}
      <Section title="Verdicts, latest first">
        {steps.length === 0 && <p class="quiet">None can be read.</p>}
        {steps.map((step, index) => <Round key={step.path} step={step} ledger={ledger} isLatest={index === 0} />)}
      </Section>
      {flow && (
        <Section title="Assumptions">
          <Table
            rows={flow.assumptions}
            headings={["Agent", "Assumption"]}
            empty="No agent declared one."
            cells={({ agent, text }) => [agent, <Quoted>{text}</Quoted>]}
          />
        </Section>
      )}
      <Section title="Decisions">
        <Table
          rows={decisions}
          headings={["Decision", "Date", "By", "Reason"]}
          empty="No human has decided anything here."
          cells={(ruling) => [
            <Link to={{ kind: "record", ledger, path: ruling.path }}>{outcomeOf(ruling)}</Link>,
            ruling.date,
            <Quoted>{ruling.by} <span class="quiet">({ruling.established})</span></Quoted>,
            <Quoted>{ruling.reason}</Quoted>,
          ]}
        />
      </Section>
    </>
  );
}

function Outcome({ detail }: { detail: Detail }) {
  const { status, needs_human, remote, workflow } = detail;
  return status && (
    <div class={`card outcome ${status}`} role="status">
      {needs_human && <b>Needs a human since {detail.waiting_since}</b>}
      <Quoted>{detail.reason}</Quoted>
      {status !== "GO" && <Quoted><span class="quiet">Required action:</span> {detail.required_action}</Quoted>}
      {needs_human && (
        <div class="quiet">
          {remote ? "To decide, comment on the pull request or its issue: " : "To decide, in a terminal: "}
          <code>{remote ? "/pmo approve|reject REASON" : `crewgate resolve ${workflow} approve|reject --reason TEXT`}</code>
        </div>
      )}
    </div>
  );
}
