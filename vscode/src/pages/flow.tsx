/** The picture of a workflow: how its change was made, then each gate that it went through. */

import { verdictSteps, type Agent, type CrewFlow, type Detail, type Ruling, type Subject, type Verdict } from "../status";
import { storyTarget, type Target } from "../targets";
import { counted, shortCommit } from "../text";
import { Badge, Link } from "./parts";

export function Flow({ detail }: { detail: Detail }) {
  const subject = verdictSteps(detail).at(-1)?.verdict.subject;
  return (
    <div class="flow">
      <ol class="making" aria-label="The change">
        {detail.story && (
          <li>
            <div class="card">
              <small>Story</small>
              <Link to={storyTarget(detail)}>{detail.story.path}</Link>
            </div>
          </li>
        )}
        {detail.flow ? <Crew flow={detail.flow} /> : subject && <Change subject={subject} />}
      </ol>
      <div class="pmo">
        <div class="scroller">
          <ol class="gates" aria-label="Gates and verdicts">
            {detail.history.map((step) => {
              const record: Target = { kind: "record", ledger: detail.ledger, path: step.path };
              return (
                <li key={step.path}>
                  {"verdict" in step ? <Gate verdict={step.verdict} record={record} /> : <Decided ruling={step.decision.pmo_decision} record={record} />}
                </li>
              );
            })}
          </ol>
        </div>
      </div>
    </div>
  );
}

function Crew({ flow }: { flow: CrewFlow }) {
  const { branch, commit } = flow.synthesis;
  return (
    <>
      <li>
        <ul class="branches" aria-label="Agent branches">
          {flow.agents.map((agent) => <AgentBranch agent={agent} start={flow.start} />)}
        </ul>
      </li>
      <li>
        <div class="card">
          <small>Synthesis · {shortCommit(commit)}</small>
          <Link to={{ kind: "diff", title: branch, from: flow.start, to: commit }}>{branch}</Link>
        </div>
      </li>
    </>
  );
}

function AgentBranch({ agent: { branch, commit, files, tasks, rounds }, start }: { agent: Agent; start: string }) {
  const work = tasks.map(({ task, outcome }) => (outcome === "delivered" ? task : `${task} (${outcome ?? "not done"})`));
  const facts = [work.join(", "), counted(files.length, "file"), ...(rounds > 1 ? [counted(rounds, "round")] : [])];
  return (
    <li>
      <div class="card">
        <Link to={commit ? { kind: "diff", title: branch, from: start, to: commit, paths: files } : undefined}>{branch}</Link>
        <small>{facts.join(" · ")}</small>
      </div>
    </li>
  );
}

function Change({ subject: { head, head_ref, merge_base } }: { subject: Subject }) {
  const title = head_ref ?? shortCommit(head);
  return (
    <li>
      <div class="card">
        <small>{merge_base ? "Change" : "Whole tree"} · {shortCommit(head)}</small>
        <Link to={merge_base ? { kind: "diff", title, from: merge_base, to: head } : undefined}>{title}</Link>
      </div>
    </li>
  );
}

function Gate({ verdict, record }: { verdict: Verdict; record: Target }) {
  const { status } = verdict.pmo_verdict;
  return (
    <div class={`card ${status}`}>
      <small>{gateName(verdict)}</small>
      <Link to={record}>
        <Badge status={status} />
      </Link>
    </div>
  );
}

function Decided({ ruling, record }: { ruling: Ruling; record: Target }) {
  return (
    <div class="card decision">
      <small>Human decision</small>
      <Link to={record}>{outcomeOf(ruling)}</Link>
    </div>
  );
}

export function gateName({ gate, dossier: { round } }: Verdict): string {
  return round === undefined ? gate : `Round ${round} · ${gate}`;
}

export function outcomeOf({ choice, until }: Ruling): string {
  return `${choice === "approve" ? "Approved" : "Rejected"}${until ? ` until ${until}` : ""}`;
}
