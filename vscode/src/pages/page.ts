/** What the extension and its pages say to each other. */

import type { Detail, Overview } from "../status";
import type { Request } from "../targets";

export interface RepositoryStatus {
  root: string;
  name: string;
  overview?: Overview;
  failure?: string;
}

export type Page =
  | { kind: "notice"; text: string }
  | { kind: "overview"; repositories: RepositoryStatus[] }
  | { kind: "workflow"; root: string; detail: Detail };

export type PageMessage = "ready" | Request;
