// Fits a chart's category names to the room that it has. A name is never cut short.

import type { CreateChartOutput as Chart } from "../generated/contracts";
import { momentOf } from "../generated/ui";
import { categoryNamesOf } from "./figures";

export const LINE_HEIGHT = 14;

export interface Labels {
  /** What stands at each category, line by line. */
  lines: string[][];
  /** The names, where they do not fit and numbers stand for them. */
  key?: string[];
  /** Whether bars lie on their side. */
  isFlat?: boolean;
  /** Whether the labels stand upright. */
  isTurned?: boolean;
  /** Whether some may be left off. */
  maySkip?: boolean;
}

/** What the scale and the margins take of a chart's width. */
const MARGIN = 80;
const MOST_LINES = 3;
const MOST_LINES_BESIDE_A_BAR = 5;
const LONGEST_TURNED = 100;

const ruler = new OffscreenCanvas(1, 1).getContext("2d")!;

export function labelsFor(chart: Chart, width: number): Labels {
  ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  const names = categoryNamesOf(chart);
  const fitted = (room: number, most: number, rest?: Partial<Labels>) => {
    const lines = names.map((name) => linesOf(name, room));
    const fits = lines.every((each) => each.length <= most && widthOf(each) <= room);
    return fits ? { lines, ...rest } : undefined;
  };
  const numbered = { lines: names.map((_, index) => [String(index + 1)]), key: names };

  if (chart.kind === "radar") return fitted(radarRoomOf(width), MOST_LINES) ?? numbered;
  const step = (width - MARGIN) / names.length;
  const level = fitted(step - 6, MOST_LINES);
  if (level) return level;
  const skipping = {
    lines: names.map((name) => linesOf(name, LONGEST_TURNED * 0.8)),
    maySkip: true,
  };
  // A reader can infer a date or a number that was left off an axis, but not a name.
  if (chart.categories.every(isStep)) return skipping;
  if (chart.kind === "bar") {
    const isFlat = true;
    return fitted(width * 0.4, MOST_LINES_BESIDE_A_BAR, { isFlat }) ?? { ...numbered, isFlat };
  }
  const turned = fitted(LONGEST_TURNED, Math.min(Math.floor(step / LINE_HEIGHT), 2), {
    isTurned: true,
  });
  const areShort = names.every((name) => widthOf([name]) <= LONGEST_TURNED);
  return turned ?? (areShort ? skipping : { ...numbered, maySkip: true });
}

/** The width that a radar keeps for names, on each side. */
export function radarRoomOf(width: number): number {
  return Math.min(width / 4, 160);
}

export function widthOf(lines: string[]): number {
  return lines.reduce((most, line) => Math.max(most, ruler.measureText(line).width), 0);
}

function isStep(category: string): boolean {
  return /^-?[\d.]+$|^\d{4}-\d\d$/.test(category) || !Number.isNaN(momentOf(category));
}

/** Breaks between words. A word that is wider than `room` has a line to itself. */
function linesOf(name: string, room: number): string[] {
  const lines: string[] = [];
  for (const word of name.trim().split(/ +|\s*\n\s*/)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && widthOf([longer]) <= room) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}
