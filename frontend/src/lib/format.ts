const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const cents = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 2 });

export const formatCount = (count: number) => whole.format(count);
export const formatCompact = (count: number) => compact.format(count);
export const formatCost = (usd: number) => (usd > 0 && usd < 0.1 ? cents : dollars).format(usd);
export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 3);
  return `${(bytes / 1024 ** power).toFixed(1)} ${["KiB", "MiB", "GiB"][power - 1]}`;
}

export function formatDuration(ms: number): string {
  if (ms < 10) return `${Number(ms.toFixed(1))} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** `FAILED_ONLY` and `tool_result` become "Failed only" and "Tool result". */
export const humanise = (name: string) =>
  name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");

// Control characters but tab and the end of a line, lone surrogates, and all that reorders text or takes no room.
const INVISIBLE = /(?![\t\n]|\r\n)[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]/gu;
// Emoji and several scripts are spelled with a joiner or a selector after a character of their own.
const IN_SPELLING =
  /(?<=[^\p{ASCII}\p{Default_Ignorable_Code_Point}]\ufe0f?)[\u200c\u200d]|(?<=\p{Emoji})[\ufe0e\ufe0f]/uy;
const PLAIN = /^[ -~\t\n]*$/;

function spell(character: string, offset: number, text: string): string {
  IN_SPELLING.lastIndex = offset;
  if (IN_SPELLING.test(text)) return character;
  const code = (character.codePointAt(0) as number).toString(16);
  return code.length > 4 ? `\\u{${code}}` : `\\u${code.padStart(4, "0")}`;
}

/** Spells out characters that would otherwise hide, or disguise the text around them. */
export const visible = (text: string) => (PLAIN.test(text) ? text : text.replace(INVISIBLE, spell));

/** The text that `visible` was given, so that a filter takes what its column shows. */
export const unspelled = (text: string) =>
  text.replace(/\\u([\da-f]{4})|\\u\{(10[\da-f]{4}|[\da-f]{5})\}/g, (spelling, short, long) => {
    const character = String.fromCodePoint(Number.parseInt(short ?? long, 16));
    // The API takes these two as they are spelled, and an address could not hold them.
    return visible(character) === spelling && !/[\0\p{Cs}]/u.test(character) ? character : spelling;
  });

/** The first `length` code units, or one more where the cut would split a surrogate pair. */
export const head = (text: string, length: number) =>
  text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length + 1 : length);
