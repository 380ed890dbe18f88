/** What crewgate prints as JSON, as far as the dashboard reads it. */

export type Status = "ESCALADE" | "NON_CONFORME" | "RESERVE" | "GO";

export interface RuleName {
  rule: string;
  module?: string | null;
}

export interface RulePlace extends RuleName {
  commit: string;
  path: string;
  line: number | null;
}

export interface Finding extends RuleName {
  status: Status;
  message: string;
  path?: string | null;
  line?: number | null;
  agent?: string | null;
  fingerprint: string;
  required_action?: string;
  lapsed?: { why: string };
}

export interface Ruling {
  workflow: string;
  choice: "approve" | "reject" | "answer" | "revoke";
  by: string;
  established: string;
  reason: string;
  date: string;
  until?: string | null;
}

export interface Covered extends RuleName {
  path: string | null;
  rule_text: string | null;
  requested_by: string | null;
  request: string | null;
}

export interface Decision extends Ruling {
  path: string;
  covers: Covered[];
  files: string[];
}

export interface Subject {
  base: string;
  head: string;
  merge_base?: string | null;
  base_ref?: string | null;
  claimed_by?: string | null;
  head_ref?: string | null;
  pull_request?: number | null;
}

export interface Check {
  name: string;
  command: string;
  exit_code?: number;
  output: string;
}

export interface Verdict {
  pmo_verdict: { status: Status; reason: string };
  gate: string;
  date: string;
  findings: Finding[];
  waived: Finding[];
  subject: Subject;
  dossier: { round?: number; evidence?: { sandbox: string; setup?: Check; checks: Check[] } };
}

export interface Problem {
  path: string;
  message: string;
}

/** Two ledgers may hold the same workflow id. */
export interface WorkflowName {
  workflow: string;
  ledger: string;
}

export interface Summary extends WorkflowName {
  remote: boolean;
  path: string | null;
  /** Null where the latest verdict cannot be read. */
  status: Status | null;
  needs_human: boolean;
  closed: boolean;
  date: string | null;
  waiting_since: string | null;
  reason: string | null;
  required_action: string | null;
  story: { title: string; path: string } | null;
  crew: string | null;
  subject: Subject | null;
  findings: Finding[];
  finding_count: number;
  to_decide: (Finding & { id: string; rule_text: string })[];
  how_to_decide: { where: string; command: string } | null;
  waiver_expired: boolean;
  /** A waiver ended or was revoked, and no verdict has asked again. */
  has_lapsed: boolean;
  also_in?: string[];
  decisions: Decision[];
  broken_rules: RuleName[];
  problems: Problem[];
  links: { pull_request?: string; issue?: string };
}

export interface Overview {
  date: string;
  ledgers: { ledger: string; tip: string }[];
  totals: { workflows: number; verdicts: number; needs_human: number; by_status: Record<Status, number> };
  most_broken_rules: (RuleName & { workflows: number })[];
  rework: { agent: string; rounds: number }[];
  expiring: (Decision & WorkflowName & { days_left: number })[];
  problems: (Problem & WorkflowName)[];
  checked_out: (Finding & WorkflowName & { verdict: string; commit: string })[];
  checked_out_workflows: { workflow: string; remote: boolean; agent: string | null }[];
  workflows: Summary[];
}

export interface Agent {
  agent: string;
  branch: string;
  commit: string | null;
  files: string[];
  tasks: { task: string; outcome: string | null }[];
  rounds: number;
}

export interface Conflict {
  kind: "question" | "merge";
  open: boolean;
  paths: string[];
  positions: { agent: string; text: string; commit: string | null }[];
}

export interface CrewFlow {
  start: string;
  synthesis: { branch: string; commit: string };
  agents: Agent[];
  assumptions: { agent: string; text: string }[];
  conflicts: Conflict[];
}

export interface VerdictStep {
  path: string;
  verdict: Verdict;
  rules: RulePlace[];
}

/** A row of the audit report. */
export interface Landing {
  commit: string;
  date: string;
  is_date_exact: boolean;
  how: string | null;
  outcome: string;
  cause: string | null;
  since: { text: string }[];
}

export interface Detail extends Summary {
  landings: Landing[];
  history: (VerdictStep | { path: string; decision: { pmo_decision: Ruling } })[];
  flow: CrewFlow | null;
}

/** What a run in progress writes to `.git/crewgate/live/`. */
export interface LiveRun {
  workflow: string;
  pid: number;
  round: number;
  message: string;
  tasks: { task: string; agent: string; state: string; tokens: number }[];
}
