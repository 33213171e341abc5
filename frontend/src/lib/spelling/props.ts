import { visible } from "../format";

const spelled = (value: unknown): unknown =>
  typeof value === "string" ? visible(value) : Array.isArray(value) ? spelledList(value) : value;

/** The same array where nothing changes, as React keeps what it knows of a list's keys by it. */
function spelledList(values: unknown[]) {
  const list = values.map(spelled);
  return list.some((value, index) => value !== values[index]) ? list : values;
}

const DRAWN = ["children", "title", "aria-label"];

/**
 * Nearly all that the console draws was written by others. So every element passes through here, by way of
 * `jsxImportSource`, and no page has to remember to spell out hidden characters.
 */
export function spelledOut(props: unknown) {
  let result = props as Record<string, unknown>;
  for (const name of DRAWN) {
    const value = spelled(result[name]);
    if (!Object.is(value, result[name])) result = { ...result, [name]: value };
  }
  return result;
}
