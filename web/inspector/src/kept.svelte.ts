// What the operator has chosen and typed. It is kept for as long as the browser's tab is open.

import { Draft, type Schema } from "dockyard-web-ui";

export function recall<Value>(key: string): Value | undefined {
  return JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined;
}

export function store(key: string, value: unknown): void {
  try {
    sessionStorage.setItem(key, JSON.stringify(value ?? null));
  } catch {
    // It is too large to outlive a reload, and an older copy must not come back in its place.
    sessionStorage.removeItem(key);
  }
}

/** Stores what `read` gives, now and at each change, until the returned function is called. */
export function keep(key: string, read: () => unknown): () => void {
  return $effect.root(() => {
    $effect(() => store(key, read()));
  });
}

/** A reactive object that a reload brings back. */
export function kept<Value extends object>(key: string, initial: Value): Value {
  const value = $state({ ...initial, ...recall<Value>(key) });
  keep(key, () => value);
  return value;
}

const drafts = new Map<string, { draft: Draft; stop: () => void }>();

/** What is typed into the form of this name, whether or not that form is on the page. */
export function draftOf(name: string, schema: Schema = {}): Draft {
  if (!drafts.has(name)) {
    const key = `draft ${name}`;
    // Svelte does not track state in the derived value that made it, so a root makes it.
    $effect.root(() => {
      const draft = new Draft(schema, { exact: true, saved: recall(key) });
      drafts.set(name, { draft, stop: keep(key, () => draft.saved) });
    });
  }
  return drafts.get(name)!.draft;
}

/** Start a form with what was typed into another. */
export function copyDraft(from: string, to: string): void {
  const saved = drafts.get(from)?.draft.saved ?? recall(`draft ${from}`);
  dropDraft(to);
  if (saved) store(`draft ${to}`, saved);
}

export function dropDraft(name: string): void {
  drafts.get(name)?.stop();
  drafts.delete(name);
  sessionStorage.removeItem(`draft ${name}`);
}
