/** What the extension and its pages say to each other. */

import type { Detail, LiveRun, Overview } from "../documents.js";
import type { Request } from "../targets.js";

export interface RepositoryStatus {
  root: string;
  name: string;
  overview?: Overview;
  failure?: string;
  runs: LiveRun[];
}

export type Page =
  | { kind: "notice"; text: string }
  | { kind: "overview"; repositories: RepositoryStatus[] }
  | { kind: "workflow"; root: string; detail: Detail };

export type PageMessage = "ready" | Request;

declare global {
  function acquireVsCodeApi(): { postMessage(message: PageMessage): void; setState(state: Request): void };
}
