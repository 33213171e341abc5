import type { Schema } from "@/api/graphql";
import { href, type Params } from "@/lib/url";

export type EffectKind = Schema<"EffectKind">;

export const EFFECTS_CAVEAT =
  "Effects are what each call's input says. What a script or a program does inside is not seen.";

export const effectParameter = (kind: EffectKind, target: string) => `${kind.toLowerCase()}:${target}`;

export const callsWith = (kind: EffectKind, target: string, within: Params = {}) =>
  href(kind === "PROGRAM" ? "/commands" : "/tool-calls", { ...within, effect: effectParameter(kind, target) });

/** Opening a file does not choose its project for the other pages, so `in` names it. */
export const fileHistory = (project: string | null, path: string) => href("/files", { in: project, file: path });

/** The call in its conversation, where it has one. */
export const inContext = ({ id, conversationId }: { id: string; conversationId: string | null }) =>
  conversationId ? href(`/conversations/${conversationId}`, { step: id }) : `/tool-calls/${id}`;
