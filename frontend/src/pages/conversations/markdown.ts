const STYLES = ["block", "heading", "code", "strong"] as const;

export type Span = { style?: (typeof STYLES)[number]; text: string };

// One group for each style. A block is fenced code or the rows of a table.
const MARKED =
  /(^ *```[\s\S]*?(?:^ *```$|$(?![\s\S]))|(?:^\|.*\|$\n?){2,})|(^#{1,6} .+)|(`[^`\n]+`)|(\*\*[^\s*][^*\n]*\*\*)/gm;

/** Cuts Markdown into spans that keep every character: a renderer would turn `__init__.py` into `init.py`. */
export function spansOf(markdown: string): Span[] {
  return markdown
    .split(MARKED)
    .flatMap((text, index) => (text ? { style: STYLES[(index % (STYLES.length + 1)) - 1], text } : []));
}
