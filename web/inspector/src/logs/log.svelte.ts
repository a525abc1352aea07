const DRAW_EVERY_MS = 200;

/** The latest entries, newest first. They are drawn in batches, so a flood costs little. */
export class Log<Entry> {
  entries = $state.raw<Entry[]>([]);
  #fresh: Entry[] = [];

  constructor(readonly most: number) {}

  add(entry: Entry): void {
    if (this.#fresh.push(entry) === 1) setTimeout(() => this.#draw(), DRAW_EVERY_MS);
  }

  remove(entry: Entry): void {
    const index = this.#fresh.lastIndexOf(entry);
    if (index >= 0) this.#fresh.splice(index, 1);
    else this.entries = this.entries.filter((other) => other !== entry);
  }

  clear = () => void ([this.entries, this.#fresh] = [[], []]);

  #draw(): void {
    if (!this.#fresh.length) return;
    this.entries = this.#fresh.reverse().concat(this.entries).slice(0, this.most);
    this.#fresh = [];
  }
}
