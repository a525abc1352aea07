// Find the line of an App's source that an exception came from.

import { originalPositionFor, sourceContentFor, TraceMap } from "@jridgewell/trace-mapping";

import { post, type Json } from "../backend";
import { link } from "../settings.svelte";

export interface Place {
  path: string;
  line?: number | null;
  /** The text of that line. */
  source?: string;
}

interface Frame {
  /** Relative to the App's page, which is itself "". */
  file: string;
  line: number;
  /** Counted from 0. */
  column: number;
}

/** A built script's source map, and where the script starts in its file. */
interface Script {
  map: Json;
  line: number;
  column: number;
}

const FRAME = /(https?:\/\/\S+?):(\d+):(\d+)\)?$/gm;
const NOT_THE_USERS = /(^|\/)(node_modules|generated)\/|virtual:/;
/** The build writes `<` as `\x3c` in these, after it has made the map. */
const ESCAPED = /\\x3c(?=\/script|!--)/g;
const LONGEST_SOURCE = 200;

export class Places {
  #built?: Promise<{ entry?: string; scripts?: Record<string, Script> }>;

  /** `url` is where the frame loaded `html` from. */
  constructor(
    readonly uri: string,
    readonly url: string,
    readonly html: string,
  ) {}

  /** The innermost place in the user's own code or, without one, in any. */
  async of(stack: string): Promise<Place | undefined> {
    const { uri, html } = this;
    this.#built ??= link.about?.project ? post("sources", { uri, html }) : Promise.resolve({});
    const { entry, scripts = {} } = await this.#built.catch(() => ({}) as never);
    const lines = html.split(/\r\n?|[\n\u2028\u2029]/);
    const maps = new Map(
      Object.entries(scripts).map(([file, { map }]) => [file, new TraceMap(map as never)]),
    );
    const places = this.#framesIn(stack).flatMap(({ file, line, column }): Place[] => {
      const text = file ? "" : (lines[line - 1] ?? "");
      const map = maps.get(file);
      if (!map) return [{ path: file || (entry ?? uri), line, source: excerpt(text, column) }];
      const start = scripts[file]!;
      const widened = 3 * (text.slice(0, column).match(ESCAPED)?.length ?? 0);
      const indent = line === start.line ? start.column : 0;
      const inScript = { line: line - start.line + 1, column: column - indent - widened };
      if (inScript.line < 1 || inScript.column < 0) return [];
      const found = originalPositionFor(map, inScript);
      if (found.source === null) return [];
      const source = sourceContentFor(map, found.source)?.split(/\r?\n/)[found.line - 1] ?? "";
      return [{ path: found.source, line: found.line, source: excerpt(source, found.column) }];
    });
    return places.find(({ path }) => !NOT_THE_USERS.test(path)) ?? places[0];
  }

  #framesIn(stack: string): Frame[] {
    return [...stack.matchAll(FRAME)]
      .filter(([, url]) => url!.startsWith(this.url))
      .map(([, url, line, column]) => ({
        file: url!.slice(this.url.length).replace(/[?#].*/, ""),
        line: Number(line),
        column: Number(column) - 1,
      }));
  }
}

/** A minified line can be the whole App. */
function excerpt(line: string, column: number): string {
  const start = line.length > LONGEST_SOURCE ? Math.max(column - LONGEST_SOURCE / 2, 0) : 0;
  return line.slice(start, start + LONGEST_SOURCE).trim();
}
