/** All that a click can ask for. Each only opens something. */

import type { Finding, RuleName, Subject, Summary, WorkflowName } from "./status";

export type Target =
  | ({ kind: "workflow" } & WorkflowName)
  | { kind: "record"; ledger: string; path: string }
  | { kind: "file"; commit: string; path: string; line?: number | null; before?: string }
  | { kind: "story"; commit: string; path: string }
  | ({ kind: "rule"; in?: WorkflowName } & RuleName)
  | { kind: "diff"; title: string; from: string; to: string; paths?: string[] }
  | { kind: "forge"; url: string };

export interface Request {
  root: string;
  target: Target;
}

export function workflowTarget({ workflow, ledger }: WorkflowName): Target {
  return { kind: "workflow", workflow, ledger };
}

export function findingTarget({ path, line }: Finding, subject: Subject): Target | undefined {
  return path ? { kind: "file", commit: subject.head, path, line, before: subject.merge_base ?? subject.base } : undefined;
}

export function storyTarget({ story, subject }: Summary): Target | undefined {
  return story && subject ? { kind: "story", commit: subject.head, path: story.path } : undefined;
}

export interface Shortcut {
  label: string;
  icon: string;
  target: Target;
}

export function shortcuts(row: Summary): Shortcut[] {
  const { ledger, path, links } = row;
  const all: [string, string, Target | undefined][] = [
    ["Verdict YAML", "file-code", path ? { kind: "record", ledger, path } : undefined],
    ["Story", "book", storyTarget(row)],
    [`Pull request #${row.subject?.pull_request ?? ""}`, "git-pull-request", forge(links.pull_request)],
    ["Escalation issue", "issues", forge(links.issue)],
  ];
  return all.flatMap(([label, icon, target]) => (target ? [{ label, icon, target }] : []));
}

function forge(url: string | undefined): Target | undefined {
  return url ? { kind: "forge", url } : undefined;
}
