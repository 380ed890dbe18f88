import type { PageMessage } from "./page";

declare function acquireVsCodeApi(): { postMessage(message: PageMessage): void };

export const host = acquireVsCodeApi();
