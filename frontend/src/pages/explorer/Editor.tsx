import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { graphql } from "cm6-graphql";
import { basicSetup } from "codemirror";
import type { GraphQLSchema } from "graphql";
import { useEffect, useEffectEvent, useRef } from "react";

const color = (name: string) => `var(--color-${name})`;

const LOOK = [
  EditorView.theme({
    "&": { height: "24rem", fontSize: "0.75rem" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--font-mono)", fontVariantLigatures: "none", lineHeight: "1.25rem" },
    ".cm-cursor": { borderColor: color("ink") },
    ".cm-gutters": { background: color("surface"), color: color("muted"), borderColor: color("line") },
    ".cm-activeLine, .cm-activeLineGutter": { background: "none" },
    ".cm-selectionBackground": { background: `${color("edge")} !important` },
    ".cm-tooltip, .cm-panels": { background: color("surface"), color: color("ink"), borderColor: color("edge") },
    ".cm-textfield, .cm-button": { background: color("surface"), color: color("ink"), borderColor: color("edge") },
    ".cm-search .cm-textfield, .cm-search .cm-button, .cm-panel.cm-search label": { fontSize: "inherit" },
    ".cm-button:active, .cm-foldPlaceholder": { background: color("raised"), color: color("ink") },
    ".cm-searchMatch, .cm-selectionMatch": { background: color("warn-soft") },
    ".cm-searchMatch-selected": { outline: `1px solid ${color("mark-warn")}` },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.variableName], color: color("accent") },
      { tag: [tags.string, tags.number, tags.bool, tags.special(tags.name)], color: color("good") },
      { tag: tags.comment, color: color("muted") },
    ]),
  ),
];

type Props = {
  schema: GraphQLSchema;
  initial: string;
  onChange: (query: string, cursor: number) => void;
  onRun: () => void;
};

/** In a shadow root CodeMirror adopts a style sheet; elsewhere it adds a style tag, which our policy refuses. */
export function Editor({ schema, initial, onChange, onRun }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const change = useEffectEvent(onChange);
  const run = useEffectEvent(onRun);
  useEffect(() => {
    const element = host.current as HTMLDivElement;
    const runKey = {
      key: "Mod-Enter",
      run: () => {
        run();
        return true;
      },
    };
    const view = new EditorView({
      doc: initial,
      parent: element.shadowRoot ?? element.attachShadow({ mode: "open" }),
      extensions: [
        Prec.highest(keymap.of([runKey])),
        basicSetup,
        graphql(schema),
        LOOK,
        EditorView.contentAttributes.of({ "aria-label": "Query", tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, selectionSet, state }) => {
          if (docChanged || selectionSet) change(state.doc.toString(), state.selection.main.head);
        }),
      ],
    });
    return () => view.destroy();
  }, [schema, initial]);
  return <div ref={host} />;
}
