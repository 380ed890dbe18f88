import type { Conflict } from "../status";
import type { Target } from "../targets";
import { Link, Quoted } from "./parts";

/** Every position whole, side by side. */
export function Positions({ conflict }: { conflict: Conflict }) {
  const { kind, open, paths, positions } = conflict;
  const comparison = comparisonOf(conflict);
  return (
    <div class="conflict">
      <p>
        {kind === "merge" ? `Merge conflict in ${paths.join(", ")}` : "Question"} <span class="quiet">· {open ? "open" : "not waiting"}</span>{" "}
        {comparison && <Link to={comparison}>Compare the versions</Link>}
      </p>
      <div class="positions">
        {positions.map(({ agent, text }) => (
          <div class="card">
            <b>{agent}</b>
            <Quoted>{text}</Quoted>
          </div>
        ))}
      </div>
    </div>
  );
}

function comparisonOf({ paths, positions }: Conflict): Target | undefined {
  const [one] = positions;
  const other = positions.find(({ agent }) => agent !== one?.agent);
  if (paths.length === 0 || !one?.commit || !other?.commit) {
    return undefined;
  }
  return { kind: "diff", title: `${one.agent} ↔ ${other.agent}`, from: one.commit, to: other.commit, paths };
}
