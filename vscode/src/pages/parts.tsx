import { createContext, type ComponentChildren } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Problem, Status } from "../status";
import type { Target } from "../targets";
import { host } from "./host";

/** The repository that the links below it belong to. */
export const Root = createContext("");

const FIRST_ROWS = 10;
// Colour is never the only sign.
const SIGNS = { GO: "✓", RESERVE: "!", ESCALADE: "?", NON_CONFORME: "✕", damaged: "✕" };

export function Link({ to, label, children }: { to: Target | undefined; label?: string; children: ComponentChildren }) {
  const root = useContext(Root);
  if (!to) {
    return <span>{children}</span>;
  }
  return (
    <button class="link" aria-label={label} title={label} onClick={() => host.postMessage({ root, target: to })}>
      {children}
    </button>
  );
}

export function Badge({ status }: { status: Status | null }) {
  const name = status ?? "damaged";
  return (
    <span class={`badge ${name}`}>
      <span aria-hidden="true">{SIGNS[name]}</span> {name}
    </span>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

interface TableProps<Row> {
  rows: Row[];
  headings: string[];
  empty?: string;
  cells: (row: Row) => ComponentChildren[];
}

export function Table<Row>({ rows, headings, empty, cells }: TableProps<Row>) {
  const [showsAll, setShowsAll] = useState(false);
  if (rows.length === 0) {
    return empty ? <p class="quiet">{empty}</p> : null;
  }
  return (
    <>
      <table>
        <thead>
          <tr>{headings.map((heading) => <th scope="col">{heading}</th>)}</tr>
        </thead>
        <tbody>
          {(showsAll ? rows : rows.slice(0, FIRST_ROWS)).map((row) => (
            <tr>{cells(row).map((cell) => <td>{cell}</td>)}</tr>
          ))}
        </tbody>
      </table>
      {rows.length > FIRST_ROWS && (
        <button class="link more" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `Show all ${rows.length}`}
        </button>
      )}
    </>
  );
}

/** Text from a person or a model: any length, line breaks kept. */
export function Quoted({ children }: { children: ComponentChildren }) {
  return <div class="quoted">{children}</div>;
}

export function Damage({ problems }: { problems: (Problem & { ledger: string })[] }) {
  return problems.length === 0 ? null : (
    <Section title="Damaged records">
      <Table
        rows={problems}
        headings={["Record", "Problem"]}
        cells={({ ledger, path, message }) => [<Link to={{ kind: "record", ledger, path }}>{path}</Link>, <Quoted>{message}</Quoted>]}
      />
      <p>
        Run <code>crewgate verify</code> to see what changed. If a newer crewgate wrote the record, upgrade yours.
      </p>
    </Section>
  );
}
