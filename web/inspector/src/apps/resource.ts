import { RESOURCE_MIME_TYPE } from "@modelcontextprotocol/ext-apps/app-bridge";

import { plain, type Json } from "../backend";
import { inSession } from "../calls/session";
import { catalog } from "../catalog.svelte";
import { textOfBase64 } from "../display";

export interface AppResource {
  html: string;
  /** Its `_meta.ui`. */
  meta: Json;
}

export async function readApp(uri: string): Promise<AppResource> {
  const { contents } = await inSession((session) => session.request("resources/read", { uri }));
  const { mimeType, text, blob, _meta } = contents?.[0] ?? {};
  if (mimeType?.replace(/;\s+/, ";") !== RESOURCE_MIME_TYPE) {
    throw new Error(`its type is ${mimeType}, and an App's must be ${RESOURCE_MIME_TYPE}.`);
  }
  const html = text ?? textOfBase64(blob);
  if (html === undefined) throw new Error("it is not UTF-8 text.");
  const listed = catalog.lists?.resources.find((resource) => resource.uri === uri);
  return { html, meta: plain(_meta?.ui ?? listed?._meta?.ui ?? {}) };
}
