/** The YAML language service, bundled apart because it is large. */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { TextDocument, type Position } from "vscode-languageserver-textdocument";
import { getLanguageService, type LanguageService } from "yaml-language-server/lib/esm/languageservice/yamlLanguageService";

export type Suggestion = Awaited<ReturnType<LanguageService["doComplete"]>>["items"][number];
export type Completer = (schema: string, text: string, position: Position) => Promise<Suggestion[]>;

export function createCompleter(schemaFolder: string): Completer {
  const service = getLanguageService({
    // A document may name any URL as its schema. Only ours are read.
    async schemaRequestService(uri) {
      const name = /^crewgate:\/*(\w+\.schema\.json)$/.exec(uri)?.[1];
      return name ? readFile(join(schemaFolder, name), "utf8") : "{}";
    },
    workspaceContext: { resolveRelativePath: (path, base) => new URL(path, base).toString() },
  });
  service.configure({ completion: true, customTags: [] });
  service.registerCustomSchemaProvider((uri) => Promise.resolve(`crewgate:/${uri}.schema.json`));
  let version = 0; // the service caches what it parsed by name and version
  return async (schema, text, { line, character }) => {
    const document = TextDocument.create(schema, "yaml", ++version, text);
    return (await service.doComplete(document, { line, character }, false)).items;
  };
}
