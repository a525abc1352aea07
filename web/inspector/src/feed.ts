// Act on what the backend tells the page.

import { messageOf, pause, readFeed, type Json } from "./backend";
import { calls } from "./calls/calls.svelte";
import { answer, closeAll, deliver } from "./calls/session";
import { catalog } from "./catalog.svelte";
import { addEvent, expectRepeats } from "./logs/events.svelte";
import { preview } from "./preview.svelte";
import { project } from "./project.svelte";
import { link } from "./settings.svelte";

const RECONNECT_MS = 1000;

const HANDLERS: Record<string, (message: Json) => unknown> = {
  answer,
  rpc: deliver,
  hello({ about }) {
    // A new launch may need another page, or a policy that allows its frames.
    const { frames, version } = link.about ?? about;
    if (frames !== about.frames || version !== about.version) return location.reload();
    Object.assign(link, { about, lost: undefined, server: undefined, hasLogbook: true });
    expectRepeats();
    project.loadVerdicts();
  },
  async server({ status }) {
    const before = link.server;
    link.server = status;
    if (status.is_up === before?.is_up && status.since === before?.since) return;
    await catalog.load();
    calls.listSoon();
    if (!catalog.latest.data) return;
    // After a save, `changed` follows once the Apps are built.
    if (!status.is_busy) void preview.followApp();
    preview.resume();
  },
  event({ event }) {
    link.hasLogbook = true;
    addEvent(event);
    if (event.kind === "task.progress") calls.listSoon();
  },
  "no-logbook": () => (link.hasLogbook = false),
  async changed() {
    project.edits += 1;
    project.loadVerdicts();
    await catalog.load();
    await preview.followSave();
  },
};

export async function start(): Promise<never> {
  for (;;) {
    let reason = "The inspector has stopped. Start it again, and open the URL that it prints.";
    await readFeed((message) => HANDLERS[message.type]?.(message)).catch((error) => {
      // A failure of the network is a TypeError, and says nothing useful.
      if (!(error instanceof TypeError)) reason = messageOf(error);
    });
    link.lost = reason;
    closeAll(reason);
    await pause(RECONNECT_MS);
  }
}
