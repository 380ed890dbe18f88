import { workflowTarget } from "../targets.js";
import { element, host } from "./elements.js";
import { overviewPage } from "./overview.js";
import { inRepository } from "./parts.js";
import { workflowPage } from "./workflow.js";

/** @import { Page } from "./page.js" */

const main = document.body.appendChild(element("main"));
let shown = "";

/** @param {Page} page */
function content(page) {
  switch (page.kind) {
    case "notice":
      return Object.assign(element("p", page.text), { role: "status" });
    case "overview":
      return overviewPage(page.repositories);
    case "workflow":
      host.setState({ root: page.root, target: workflowTarget(page.detail) }); // for after a reload
      return inRepository(page.root, workflowPage(page.detail));
  }
}

function controls() {
  return /** @type {HTMLElement[]} */ ([...main.querySelectorAll("button, summary")]);
}

window.addEventListener("message", (/** @type {MessageEvent<Page | undefined>} */ { data }) => {
  const text = JSON.stringify(data);
  if (data && text !== shown) {
    shown = text;
    const focused = controls().findIndex((each) => each === document.activeElement);
    main.replaceChildren(content(data));
    controls()[focused]?.focus({ preventScroll: true });
  }
});
host.postMessage("ready");
