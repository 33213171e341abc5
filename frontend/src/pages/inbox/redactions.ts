import { visible } from "@/lib/format";

export const MARKER = "[REDACTED_BY_GOVERNANCE]";

const MAX_LINES = 5;
const AROUND = 100;

/** The first lines of a body in which a secret was redacted. A value that was all secret comes with its name. */
export function redactedLines(body: unknown): string[] {
  const lines = new Set<string>();
  function read(value: unknown, name?: string) {
    if (typeof value === "object" && value) {
      for (const [key, member] of Object.entries(value)) read(member, Array.isArray(value) ? name : key);
    } else if (typeof value === "string" && value.includes(MARKER)) {
      for (const line of value === MARKER && name ? [`${name}: ${value}`] : value.split("\n")) {
        const at = line.indexOf(MARKER);
        if (at < 0 || lines.size === MAX_LINES) continue;
        lines.add(visible(line.slice(Math.max(at - AROUND, 0), at + MARKER.length + AROUND).trim()));
      }
    }
  }
  read(body);
  return [...lines];
}
