/**
 * A least-recently-used cache, bounded by the total size of its entries.
 * @template {{ size: number }} Entry
 */
export class Cache {
  /** @type {Map<string, Entry>} A Map keeps the order of insertion, so its first key is the least recently used. */
  #entries = new Map();
  #room;

  /** @param {number} limit */
  constructor(limit) {
    this.#room = limit;
  }

  /** @param {string} key */
  get(key) {
    const entry = this.#entries.get(key);
    if (entry) {
      this.#entries.delete(key);
      this.#entries.set(key, entry);
    }
    return entry;
  }

  /** @param {string} key @param {Entry} entry */
  set(key, entry) {
    this.delete(key);
    this.#entries.set(key, entry);
    this.#room -= entry.size;
    for (const oldest of this.#entries.keys()) {
      if (this.#room >= 0) break;
      this.delete(oldest);
    }
  }

  /** @param {string} key */
  delete(key) {
    this.#room += this.#entries.get(key)?.size ?? 0;
    this.#entries.delete(key);
  }
}
