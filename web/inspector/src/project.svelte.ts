// What the page knows of the project's files.

import { post, type Json } from "./backend";
import { Remote } from "./remote.svelte";
import { link } from "./settings.svelte";

class Project {
  /** Goes up when its files change. */
  edits = $state(0);
  readonly verdicts = new Remote<Json[]>();

  loadVerdicts = () =>
    this.verdicts.refresh(async () => (link.about?.project ? post("verdicts") : []));
}

export const project = new Project();
