// Bundles the extension, its pages and its YAML completion into dist/.
import { build } from "esbuild";
import { copyFileSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";

const shared = { bundle: true, minify: true, metafile: true, outdir: "dist", legalComments: "none" };

rmSync("dist", { recursive: true, force: true });
const bundles = await Promise.all([
  build({
    ...shared,
    entryPoints: ["src/extension.ts", "src/yaml.ts"],
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    // yaml.js is loaded at the first completion, so it stays a file of its own.
    external: ["vscode", "./yaml.js"],
    supported: { "dynamic-import": false },
  }),
  build({ ...shared, entryPoints: { page: "src/pages/main.tsx" }, target: "es2022" }),
]);
for (const name of ["contract", "policy", "crew"]) {
  copyFileSync(`../schemas/${name}.schema.json`, `dist/${name}.schema.json`);
}
// A crew may be a folder, whose files each hold one part of it.
const { $schema, $defs, properties } = JSON.parse(readFileSync("../schemas/crew.schema.json", "utf8"));
const parts = { agents: properties.agents, tasks: properties.tasks, agent: $defs.Agent, task: $defs.Task };
for (const [name, part] of Object.entries(parts)) {
  writeFileSync(`dist/${name}.schema.json`, JSON.stringify({ $schema, $defs, ...part }));
}
writeFileSync("dist/LICENSES.txt", [readFileSync("../LICENSE", "utf8"), ...bundledLicences()].join("\n\n"));

function bundledLicences() {
  const inputs = bundles.flatMap((bundle) => Object.keys(bundle.metafile.inputs));
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return [...packages].sort().flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `--- ${folder.split("node_modules/").at(-1)} ---\n\n${readFileSync(`${folder}/${name}`, "utf8")}`),
  );
}
