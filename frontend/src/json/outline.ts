import { isContainer } from "./parse";

/** What a viewer draws before anyone asks for more. */
export const FIRST_NODES = 300;
export const FIRST_CHARACTERS = 40_000;
export const CHILDREN_A_STEP = 50;
export const STRING_PREVIEW = 1_500;

export const childPointer = (pointer: string, key: string | number) =>
  `${pointer}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;

/** A container's keys, without making 400,000 strings for a long array. */
export function keysOf(container: object): { count: number; at(index: number): string } {
  if (Array.isArray(container)) return { count: container.length, at: String };
  const keys = Object.keys(container);
  return { count: keys.length, at: (index) => keys[index] ?? "" };
}

/** JSON Pointers of the containers that start open: the shallowest ones that fit both budgets. */
export function openAtFirst(root: unknown): Set<string> {
  const open = new Set<string>();
  const queue: [string, unknown][] = [["", root]];
  let [nodes, characters] = [0, 0];
  for (const [pointer, value] of queue) {
    if (!isContainer(value)) continue;
    const keys = keysOf(value);
    const shown = Array.from({ length: Math.min(keys.count, CHILDREN_A_STEP) }, (_, index) => keys.at(index));
    nodes += shown.length;
    for (const key of shown) {
      const child = value[key];
      characters += typeof child === "string" ? Math.min(child.length, STRING_PREVIEW) : 0;
      queue.push([childPointer(pointer, key), child]);
    }
    if (pointer && (nodes > FIRST_NODES || characters > FIRST_CHARACTERS)) break;
    open.add(pointer);
  }
  return open;
}

/** `pointer` if the value has such a node, or else its nearest ancestor that it has. */
export function nearestNode(root: unknown, pointer: string): string {
  let [node, reached] = [root, ""];
  for (const part of pointer.split("/").slice(1)) {
    const key = keyOf(part);
    if (!isContainer(node) || !Object.hasOwn(node, key)) break;
    [node, reached] = [node[key], `${reached}/${part}`];
  }
  return reached;
}

const keyOf = (part: string) => part.replaceAll("~1", "/").replaceAll("~0", "~");

/** Each pointer and all its ancestors. */
export function pathsTo(pointers: Iterable<string>): Set<string> {
  const paths = new Set<string>();
  for (const pointer of pointers) {
    const parts = pointer.split("/");
    for (let depth = 1; depth <= parts.length; depth++) paths.add(parts.slice(0, depth).join("/"));
  }
  return paths;
}
