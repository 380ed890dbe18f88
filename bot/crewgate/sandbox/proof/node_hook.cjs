// Chooses which files vitest, jest, mocha and node:test run, and reports their results and the
// probes they reach. Every Node.js process of the command loads it first, from beside its reports.
const EventEmitter = require("events");
const { appendFileSync, existsSync, readFileSync, realpathSync } = require("fs");
const { join, relative, resolve } = require("path");
const { fileURLToPath } = require("url");

const folder = join(__dirname, "reports");
const asked = JSON.parse(readFileSync(join(folder, "asked"), "utf8"));
const root = realpathSync(asked.root);
const script = process.argv[1] ?? "";
const reached = new Set();
const listeners = new Map(); // by event, whoever emits it
let runningFile;

const inRoot = (file) => relative(root, file.startsWith("file:") ? fileURLToPath(file) : file);
const isAsked = (file) => !asked.files || !file || asked.files.includes(inRoot(file));

function report(facts) {
  const line = JSON.stringify({ family: "script", ...facts });
  appendFileSync(join(folder, `${process.pid}.jsonl`), `${line}\n`);
}

// `passed` is null for a test that was skipped.
function reportTest(file, titles, passed, error) {
  const cause = typeof error === "string" ? error : error && `${error.name}: ${error.message}`;
  const test = `${inRoot(file)}::${titles.join(" > ")}`;
  report({ test, passed, cause: cause ? cause.replace(/[\ud800-\udfff]/g, "?") : null });
}

// On `process`, as jest gives tests other globals but a copy of this object.
process.crewgateProbe = (globals, probe) => {
  const file =
    globals.__vitest_worker__?.filepath ??
    globals[Symbol.for("$$jest-matchers-object")]?.state?.testPath ??
    runningFile;
  if (!reached.has(`${probe} ${file}`)) {
    reached.add(`${probe} ${file}`);
    report({ probe, by: file ? inRoot(file) : null });
  }
};

// Unlike a reporter, this leaves the command's own reporters as they are.
function overhear(event, listener) {
  if (!listeners.size) {
    const emit = EventEmitter.prototype.emit;
    EventEmitter.prototype.emit = function (name, data) {
      const wasHeard = emit.apply(this, arguments);
      listeners.get(name)?.(data, this);
      return wasHeard;
    };
  }
  listeners.set(event, listener);
}

// A failure is reported, and kept from the shell, so that the rest of the command runs too.
function start(atExit) {
  process.env.CREWGATE_TEST = process.pid; // a runner that a test starts is left alone
  report({ started: true });
  overhear("exit", (code, emitter) => {
    if (emitter !== process) return;
    atExit?.();
    report({ failed: Boolean(process.exitCode ?? code) });
    process.exitCode = 0;
  });
}

function followJsonReport(runner) {
  const results = join(folder, `${process.pid}.json`);
  const files = (asked.files ?? []).map((file) => join(root, file));
  process.argv.push(
    ...(process.argv.includes("--passWithNoTests") ? [] : ["--passWithNoTests"]),
    ...(runner === "vitest"
      ? ["--reporter=json", `--outputFile.json=${results}`, ...files]
      : ["--json", `--outputFile=${results}`, ...files.map((it) => it.replace(/[^\w/]/g, "."))]),
  );
  start(() => {
    if (!existsSync(results)) return;
    for (const suite of JSON.parse(readFileSync(results, "utf8")).testResults) {
      for (const { ancestorTitles, title, status, failureMessages } of suite.assertionResults) {
        const titles = [...ancestorTitles.filter(Boolean), title];
        const passed = { passed: true, failed: false }[status] ?? null;
        reportTest(suite.name, titles, passed, failureMessages?.[0]?.split(/\n +at /)[0]);
      }
    }
  });
}

function followMocha(home) {
  const { prototype } = require(home);
  const { loadFilesAsync, run } = prototype;
  prototype.parallelMode = function () {
    return this;
  };
  // Any file may set up the others, so all are loaded. One that cannot be must not stop the rest.
  prototype.loadFilesAsync = async function (...options) {
    const files = this.files;
    for (const file of files) {
      this.files = [file];
      await loadFilesAsync.apply(this, options).catch(() => report({ failed: true }));
    }
    this.files = files;
  };
  prototype.run = function (...options) {
    const choose = (suite) => {
      suite.bail(false);
      suite.tests = suite.tests.filter((test) => isAsked(test.file));
      suite.suites.forEach(choose);
    };
    choose(this.suite);
    start();
    const ended = (passed) => (test, error) => {
      if (test.type === "test" && test.file) reportTest(test.file, test.titlePath(), passed, error);
    };
    return run
      .apply(this, options)
      .on("suite", (suite) => (runningFile = suite.file))
      .on("test", (test) => (runningFile = test.file))
      .on("suite end", () => (runningFile = undefined))
      .on("pass", ended(true))
      .on("fail", ended(false))
      .on("pending", ended(null));
  };
}

// Its events pass through a stream in the process that runs the tests.
function followNodeTest(ownFile) {
  const titles = [];
  const ended = (passed) => (test) => {
    const file = ownFile ?? test.file ?? script;
    if (test.details?.type !== "suite" && isAsked(file)) {
      const isSkipped = test.skip !== undefined || test.todo !== undefined;
      const own = [...titles.slice(0, test.nesting), test.name];
      reportTest(file, own, isSkipped ? null : passed, test.details?.error?.cause);
    }
  };
  overhear("test:start", (test) => {
    if (!process.env.CREWGATE_TEST) start();
    titles[test.nesting] = test.name;
  });
  overhear("test:pass", ended(true));
  overhear("test:fail", ended(false));
  if (!ownFile) return;
  // For `node --test`, a file that declares no test is one.
  process.on("exit", (code) => {
    if (!process.moduleLoadList.includes("NativeModule test")) reportTest(ownFile, [], !code);
  });
}

const program = existsSync(script) ? realpathSync(script) : "";
const runner = /\/(vitest|jest)(\.m?js)?$/.exec(script)?.[1];
const mocha = /^(.*\/mocha)\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/.exec(program)?.[1];
if (process.env.CREWGATE_TEST) {
  if (process.env.NODE_TEST_CONTEXT && process.env.CREWGATE_TEST === String(process.ppid)) {
    runningFile = resolve(script);
    if (!isAsked(runningFile)) process.exit(0);
    followNodeTest(runningFile);
  }
} else if (runner) followJsonReport(runner);
else if (mocha) followMocha(mocha);
else if (process.execArgv.includes("--test")) start();
else followNodeTest();
