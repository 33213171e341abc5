import { diffArrays, diffWordsWithSpace } from "diff";
import { childPointer } from "./outline";
import { isContainer } from "./parse";

/** One line of a value, written out. `pointer` is set on the line where a node begins. */
export type Line = { depth: number; text: string; pointer?: string };

export type DiffRow = { before?: Line; after?: Line; changed: boolean };

/** Past this, two values are shown as trees instead: a diff takes time that grows with the square of their size. */
export const MAX_DIFF_LINES = 1_500;

const isScalarList = (value: unknown) => Array.isArray(value) && !value.some(isContainer);

/** Keys are sorted and commas left out, so that neither shows as a change. Stops once it is over the limit. */
function write(value: unknown, prefix: string, pointer: string, depth: number, lines: Line[]): Line[] {
  if (!isContainer(value) || isScalarList(value) || !Object.keys(value).length) {
    lines.push({ depth, text: prefix + JSON.stringify(value), pointer });
    return lines;
  }
  const isArray = Array.isArray(value);
  lines.push({ depth, text: prefix + (isArray ? "[" : "{"), pointer });
  for (const key of isArray ? Object.keys(value) : Object.keys(value).sort()) {
    if (lines.length > MAX_DIFF_LINES) break;
    write(value[key], isArray ? "" : `${JSON.stringify(key)}: `, childPointer(pointer, key), depth + 1, lines);
  }
  lines.push({ depth, text: isArray ? "]" : "}" });
  return lines;
}

/** Two values side by side, line by line; null where either is too long. A null value has no lines. */
export function diffRows(before: unknown, after: unknown): DiffRow[] | null {
  const [left = [], right = []] = [before, after].map((value) => (value === null ? [] : write(value, "", "", 0, [])));
  if (Math.max(left.length, right.length) > MAX_DIFF_LINES) return null;

  const rows: DiffRow[] = [];
  let [nextLeft, nextRight, unpaired] = [0, 0, 0];
  const comparator = (a: Line, b: Line) => a.depth === b.depth && a.text === b.text;
  for (const { added, removed, count } of diffArrays(left, right, { comparator })) {
    for (let line = 0; line < count; line++) {
      if (removed) rows.push({ before: left[nextLeft++], changed: true });
      else if (added) rows[unpaired] = { ...rows[unpaired++], after: right[nextRight++], changed: true };
      else unpaired = rows.push({ before: left[nextLeft++], after: right[nextRight++], changed: false });
    }
  }
  return rows;
}

export type Stretch = { text: string; isChanged: boolean };

/** Past this many words, a line has changed as a whole. */
const MAX_CHANGED_WORDS = 400;

/** A line in stretches, with those marked that `other` lacks; null where the two are too unlike. */
export function stretchesOf(line: string, other: string): Stretch[] | null {
  const parts = diffWordsWithSpace(other, line, { maxEditLength: MAX_CHANGED_WORDS });
  return (
    parts?.filter(({ removed }) => !removed).map(({ value, added }) => ({ text: value, isChanged: added })) ?? null
  );
}

/** `pointer` if a line has it, or else its nearest ancestor that has a line. */
export function nearestPointer(pointer: string, known: Set<string | undefined>): string {
  let nearest = pointer;
  while (nearest && !known.has(nearest)) nearest = nearest.slice(0, Math.max(0, nearest.lastIndexOf("/")));
  return nearest;
}
