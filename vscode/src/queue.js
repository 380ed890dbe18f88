/**
 * Runs `job` for one key at a time. However often a key is asked for meanwhile, it runs once more.
 * @template Key
 * @param {(key: Key) => Promise<void>} job
 * @returns {(key: Key) => void}
 */
export function queued(job) {
  /** @type {Set<Key>} */
  const waiting = new Set();
  let last = Promise.resolve();
  return (key) => {
    if (!waiting.has(key)) {
      waiting.add(key);
      last = last.then(() => (waiting.delete(key), job(key))).catch(console.error);
    }
  };
}
