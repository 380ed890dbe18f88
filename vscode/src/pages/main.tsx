import { render } from "preact";
import { host } from "./host";
import { OverviewPage } from "./overview";
import type { Page } from "./page";
import { Root } from "./parts";
import { WorkflowPage } from "./workflow";
import "./page.css";
import "./flow.css";

function Content({ page }: { page: Page }) {
  switch (page.kind) {
    case "notice":
      return <p role="status">{page.text}</p>;
    case "overview":
      return <OverviewPage repositories={page.repositories} />;
    case "workflow":
      return (
        <Root.Provider value={page.root}>
          <WorkflowPage detail={page.detail} />
        </Root.Provider>
      );
  }
}

const main = document.body.appendChild(document.createElement("main"));
window.addEventListener("message", ({ data }: MessageEvent<Page>) => render(<Content page={data} />, main));
host.postMessage("ready");
