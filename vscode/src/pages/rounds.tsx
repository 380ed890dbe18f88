import type { Check, Finding, VerdictStep } from "../status";
import { sameRule } from "../status";
import { findingTarget } from "../targets";
import { place, ruleName, shortCommit } from "../text";
import { gateName } from "./flow";
import { Badge, Link, Quoted, Table } from "./parts";

/** One verdict, with its findings and evidence. */
export function Round({ step, ledger, isLatest }: { step: VerdictStep; ledger: string; isLatest: boolean }) {
  const { path, verdict, rules } = step;
  const { pmo_verdict, subject, findings, waived } = verdict;
  const { setup, checks = [] } = verdict.dossier.evidence ?? {};
  const cells = (finding: Finding) => {
    const written = rules.find((rule) => sameRule(rule, finding));
    return [
      waived.includes(finding) ? <span class="quiet">waived</span> : <Badge status={finding.status} />,
      <Link to={written && { kind: "file", ...written }}>{ruleName(finding)}</Link>,
      <Quoted>
        {finding.path && <div><Link to={findingTarget(finding, subject)}>{place(finding)}</Link></div>}
        {finding.message}
        {finding.lapsed && <div class="quiet">An earlier decision lapsed: {finding.lapsed.why}</div>}
      </Quoted>,
      finding.agent,
    ];
  };
  return (
    <details class={`card round ${pmo_verdict.status}`} open={isLatest}>
      <summary>
        <Badge status={pmo_verdict.status} /> {gateName(verdict)} <span class="quiet">· {verdict.date} · {shortCommit(subject.head)}</span>
      </summary>
      <Table rows={[...findings, ...waived]} headings={["Status", "Rule", "Finding", "Agent"]} empty={pmo_verdict.reason} cells={cells} />
      {(setup ? [setup, ...checks] : checks).map((check) => <Evidence check={check} />)}
      <p><Link to={{ kind: "record", ledger, path }}>{path}</Link></p>
    </details>
  );
}

function Evidence({ check: { name, command, exit_code, output } }: { check: Check }) {
  const failure = exit_code === undefined ? "timed out" : `failed with exit code ${exit_code}`;
  return (
    <details class="evidence">
      <summary>The check {name} {exit_code === 0 ? "passed" : failure}</summary>
      <pre>{`$ ${command}\n${output}`}</pre>
    </details>
  );
}
