/** The keys and values that a JSON Schema allows at a place in unfinished YAML. */

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {Record<string, Schema>} [$defs]
 * @property {Schema[]} [anyOf]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema | boolean} [additionalProperties]
 * @property {unknown[]} [enum]
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {boolean} [doNotSuggest]
 */

const QUOTED = /"(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*'/g;
const LINE = /^([ -]*)(?:([\w.-]+):(?= |$))?(.*)/;

/**
 * @param {Schema} schema
 * @param {string} text the file up to the cursor
 * @param {string[]} start the keys under which this file's content belongs
 * @returns {{ label: string; isKey: boolean; description?: string }[]}
 */
export function suggestions(schema, text, start = []) {
  const lines = text.replace(QUOTED, '""').split(/\r?\n/);
  if (/(^|\s)#|"[^"]*$/.test(lines.at(-1)?.replaceAll('""', "") ?? "")) {
    return []; // in a comment or in quotes
  }
  const { keys, wantsValue, wantsKey } = placeOf(lines);
  const here = [...start, ...keys].reduce(
    (found, key) => found.flatMap((each) => alternatives(schema, each.properties?.[key] ?? each.additionalProperties)),
    alternatives(schema, schema),
  );
  const values = here.flatMap((each) => (each.type === "boolean" ? ["true", "false"] : (each.enum ?? []))).filter((each) => typeof each === "string");
  const named = here.flatMap((each) => Object.entries(each.properties ?? {})).filter(([, each]) => !each.doNotSuggest);
  return [
    ...(wantsKey ? [...new Map(named)].map(([label, { description }]) => ({ label, isKey: true, description })) : []),
    ...(wantsValue ? [...new Set(values)].map((label) => ({ label, isKey: false })) : []),
  ];
}

/**
 * Lists are passed through: most of crewgate's keys take one value or several.
 * @param {Schema} root
 * @param {Schema | boolean | undefined} schema
 * @returns {Schema[]}
 */
function alternatives(root, schema) {
  if (typeof schema !== "object") {
    return [];
  }
  const inner = [root.$defs?.[schema.$ref?.split("/").at(-1) ?? ""], schema.items, ...(schema.anyOf ?? [])];
  return [schema, ...inner.flatMap((each) => alternatives(root, each))];
}

/**
 * The keys that lead to the end of the last line: by indentation, then by its open brackets.
 * @param {string[]} lines
 */
function placeOf(lines) {
  const [, margin = "", key, rest = ""] = LINE.exec(lines.at(-1) ?? "") ?? [];
  const keys = [];
  let depth = margin.length;
  for (const line of lines.slice(0, -1).reverse()) {
    const [, outer = "", parent] = LINE.exec(line) ?? [];
    if (parent && outer.length < depth) {
      keys.unshift(parent);
      depth = outer.length;
    }
  }
  /** @type {{ bracket: string; key?: string }[]} */
  const open = [{ bracket: "", key }];
  for (const [token, name] of rest.matchAll(/([\w.-]+): |[{}[\],]/g)) {
    const innermost = open.at(-1) ?? { bracket: "" };
    if ("{[".includes(token)) {
      open.push({ bracket: token });
    } else if (innermost.bracket && "}]".includes(token)) {
      open.pop();
    } else if (innermost.bracket) {
      innermost.key = name;
    }
  }
  const { bracket, key: last } = open.at(-1) ?? {};
  const isItem = bracket === "[" || (!bracket && margin.includes("-"));
  return { keys: [...keys, ...open.flatMap((each) => each.key ?? [])], wantsKey: !last && bracket !== "[", wantsValue: Boolean(last) || isItem };
}
