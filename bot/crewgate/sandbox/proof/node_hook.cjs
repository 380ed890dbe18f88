// Chooses which vitest and jest files run, and reports their results and the probes they reach.
// Every Node.js process of the command loads it first, from beside its folder of reports.
const { appendFileSync, existsSync, readFileSync, realpathSync } = require("fs");
const { join, relative } = require("path");

const folder = join(__dirname, "reports");
const asked = JSON.parse(readFileSync(join(folder, "asked"), "utf8"));
const root = realpathSync(asked.root);
const reached = new Set();

function report(facts) {
  const line = JSON.stringify({ family: "script", ...facts });
  appendFileSync(join(folder, `${process.pid}.jsonl`), `${line}\n`);
}

// On `process`, as jest gives tests other globals but a copy of this object.
process.crewgateProbe = (globals, probe) => {
  const file =
    globals.__vitest_worker__?.filepath ??
    globals[Symbol.for("$$jest-matchers-object")]?.state?.testPath;
  if (!reached.has(`${probe} ${file}`)) {
    reached.add(`${probe} ${file}`);
    report({ probe, by: file ? relative(root, file) : null });
  }
};

function reportResults(file) {
  for (const suite of existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).testResults : []) {
    for (const { fullName, status } of suite.assertionResults) {
      if (status === "passed" || status === "failed") {
        const test = `${relative(root, suite.name)}::${fullName.trim()}`;
        report({ test, passed: status === "passed" });
      }
    }
  }
}

const runner = /\/(vitest|jest)(\.m?js)?$/.exec(process.argv[1] ?? "")?.[1];
if (runner && !process.env.CREWGATE_TEST) {
  process.env.CREWGATE_TEST = runner; // a runner that a test starts is left alone
  const results = join(folder, `${process.pid}.json`);
  const files = (asked.files ?? []).map((file) => join(root, file));
  process.argv.push(
    ...(process.argv.includes("--passWithNoTests") ? [] : ["--passWithNoTests"]),
    ...(runner === "vitest"
      ? ["--reporter=json", `--outputFile.json=${results}`, ...files]
      : ["--json", `--outputFile=${results}`, ...files.map((it) => it.replace(/[^\w/]/g, "."))]),
  );
  report({ started: true });
  process.on("exit", () => reportResults(results));
}
