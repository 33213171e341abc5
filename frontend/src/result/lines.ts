const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
// Fewer strings than this in a row are taken for the cells of one row.
const LIST_OF_STRINGS = new RegExp(`(?<=^|[[,])(?:${STRING},){30,}`, "g");
const LISTED = new RegExp(`${STRING},`, "g");
const BREAK = /\\\\|\\r\\n|\\[nt]|[}\]],(?=[{[])/g;

const unfolded = (found: string) =>
  found === "\\\\" ? found : found === "\\t" ? "\t" : found.startsWith("\\") ? "\n" : `${found}\n`;

/** Canonical JSON is a single line. This breaks it between rows and where a string does. It may start anywhere. */
export const asLines = (json: string) =>
  json.replace(LIST_OF_STRINGS, (list) => list.replace(LISTED, "$&\n")).replace(BREAK, unfolded);

/** `blocks` with one more page. The last block is the line that the next page goes on with. */
export function withPage(blocks: string[], page: string): string[] {
  const text = asLines((blocks.at(-1) ?? "") + page);
  // A line longer than a page is broken too, but never inside an escape.
  const end = text.lastIndexOf("\n") + 1 || text.length - Number(endsInEscape(text));
  return [...blocks.slice(0, -1), text.slice(0, end), text.slice(end)];
}

function endsInEscape(text: string): boolean {
  let backslashes = 0;
  while (text[text.length - 1 - backslashes] === "\\") backslashes++;
  return backslashes % 2 === 1;
}
