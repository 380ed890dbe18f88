/** Which files are crewgate's, and of what kind. */

const KINDS = /** @type {const} */ ([
  ["policy", /(^|\/)contracts\/pmo\.ya?ml$/],
  ["contract", /(^|\/)contracts\/.+\.ya?ml$/],
  ["crew", /(^|\/)crews\/[^/]+(\/config|\/crew)?\.ya?ml$/],
  ["agents", /(^|\/)crews\/[^/]+\/agents\.ya?ml$/],
  ["tasks", /(^|\/)crews\/[^/]+\/tasks\.ya?ml$/],
  ["agent", /(^|\/)crews\/[^/]+\/agents\/[^/]+\.ya?ml$/],
  ["task", /(^|\/)crews\/[^/]+\/tasks\/[^/]+\.ya?ml$/],
]);
// As in crewgate's loader: API and data contracts often live in a folder of the same name.
const FOREIGN = /^[{\s]?\s*["']?(openapi|swagger|asyncapi|apiVersion|dataContractSpecification)["']?\s*:/m;

/**
 * @param {string} path
 * @param {string} text
 */
export function kindOf(path, text) {
  const kind = KINDS.find(([, pattern]) => pattern.test(path))?.[0];
  return kind === "contract" && FOREIGN.test(text) && !/^code_contract:/m.test(text) ? undefined : kind;
}
