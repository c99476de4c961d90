const MOST_IDS = 10_000;

/**
 * The handles that the service last described as scratch memory. A batch names only ids, and one
 * that writes only these is spared the commit that an idempotency key costs.
 */
export class ScratchIds {
  readonly #ids = new Set<string>();

  note(answer: unknown): void {
    const { id, durability } = answer as { id: string; durability?: string };
    if (durability !== "scratch") return;
    this.#ids.delete(id);
    this.#ids.add(id);
    if (this.#ids.size > MOST_IDS) this.#ids.delete(this.#ids.values().next().value!);
  }

  has(id: string): boolean {
    return this.#ids.has(id);
  }
}
