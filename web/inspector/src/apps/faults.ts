// Say why an App does not work, in terms of what to change.

import type { Json } from "../backend";

const DECLARED_IN: Record<string, string> = {
  "connect-src": "`csp.connect` (connectDomains)",
  "frame-src": "`csp.frame` (frameDomains)",
  "base-uri": "`csp.base_uri` (baseUriDomains)",
};
const USE_THE_CLASS = "The `App` class of @modelcontextprotocol/ext-apps does the handshake.";

/** For what the script that the sandbox adds to each App has reported. */
export function explainReport({ directive, blocked, thrown, form }: Json): string {
  if (form) {
    const advice =
      "Send its values from a `type=\"button\"` button's click, or from Enter's keydown.";
    return `The sandbox blocked the submission of ${form}, so no \`submit\` event fired. ${advice}`;
  }
  if (!directive) return `The App threw an error: ${thrown}`;
  const origin = URL.parse(blocked)?.origin ?? "null";
  const subject = `The content security policy blocked ${blocked} (${directive}).`;
  if (origin === "null" || directive === "form-action") return `${subject} No App may use that.`;
  const key = DECLARED_IN[directive] ?? "`csp.resource` (resourceDomains)";
  return `${subject} Declare ${origin} in the App's ${key}.`;
}

/** Watches the messages before `ui/notifications/initialized`. */
export class Handshake {
  #request?: Json;
  #sentOther = false;

  /** A fault, if this message from the App is one. */
  fromApp(message: Json | null): string | undefined {
    if (message?.jsonrpc !== "2.0") this.#sentOther = true;
    else if (message.method === "ui/initialize" && "id" in message) this.#request = message;
    else if (message.method === "ui/initialize") {
      return `The App sent ui/initialize without an id, so it has no answer. ${USE_THE_CLASS}`;
    } else if (!this.#request && message.method !== "ui/notifications/size-changed") {
      return `The App sent ${message.method} first, and must open with ui/initialize. ${USE_THE_CLASS}`;
    }
  }

  fromHost({ id, error }: Json): string | undefined {
    if (!error || id !== this.#request?.id) return;
    const needs = "Its params need appInfo, appCapabilities and protocolVersion.";
    return `The App's ui/initialize was refused. ${needs} ${error.message}`;
  }

  /** What is missing, once the App has had its time. */
  get stall(): string {
    if (this.#request) {
      return "The App never sent ui/notifications/initialized, so a host sends it no input or result.";
    }
    const seen = this.#sentOther ? "posted messages that are not JSON-RPC 2.0, and" : "loaded, but";
    return `The App ${seen} never sent ui/initialize. ${USE_THE_CLASS}`;
  }
}
