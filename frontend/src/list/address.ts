import { PROJECT } from "@/lib/project";
import { PRESETS, type Preset, readInstant, type TimeRange } from "@/lib/time";
import { ENUMS, INPUTS } from "../../../schema.graphql";
import { type FilterSpec, type FilterValues, parseValue } from "./filters";

/** What a list's address may hold besides its time range. The schema's names stand for their fields and values. */
export type ListAddress = {
  filter?: string;
  sort?: string;
  /** The page's own parameters, each with its values. */
  own?: Record<string, string[]>;
  /** Those of its own parameters that take any text. */
  texts?: string[];
  /** The page has no use for the end of a time range. */
  isOpenEnded?: boolean;
  /** False for a list that has no time range. */
  timed?: boolean;
  /** For a page that applies the chosen project though it has no filter with that field. */
  byProject?: boolean;
};

export const takesProject = ({ filter = "", byProject }: ListAddress) => byProject || PROJECT in (INPUTS[filter] ?? {});

const SWITCH = ["true", "false"];
const BOUNDS = ["since", "until"];

export const LIVE = { live: SWITCH };

/** A list's view. Each parameter is either applied or among `unapplied`, so that none is ignored in silence. */
export function readAddress(params: URLSearchParams, address: ListAddress, specs: FilterSpec[], fallback: Preset) {
  const types = address.filter ? INPUTS[address.filter] : Object.fromEntries(specs.map(({ name }) => [name, "String"]));
  const bounds: Record<string, string> = {};
  const values: FilterValues = {};
  const own: Record<string, string> = {};
  const choices: Record<string, string[] | undefined> = {
    ...address.own,
    ...(address.sort && { sort: ENUMS[address.sort], ascending: SWITCH }),
  };
  const timed = address.timed !== false;
  const hasBounds = (address.isOpenEnded ? ["since"] : BOUNDS).some((name) => readInstant(params.get(name)));
  if (timed && !hasBounds) choices.range = Object.keys(PRESETS);

  function apply(name: string, text: string): boolean {
    if (name === "after") return true;
    // Lists without a time range are not of the agents' work, and only pass the project on.
    if (name === PROJECT) return takesProject(address) || !timed;
    if (Object.hasOwn(choices, name) || address.texts?.includes(name)) {
      if (choices[name]?.includes(text) ?? true) own[name] = text;
      return name in own;
    }
    if (BOUNDS.includes(name)) {
      const instant = timed && !(address.isOpenEnded && name === "until") && readInstant(text);
      if (instant) bounds[name] = instant;
      return Boolean(instant);
    }
    const type = types && Object.hasOwn(types, name) ? types[name] : undefined;
    const value = type && parseValue(type, text);
    // A switch that is off is no condition.
    if (value !== undefined && (value !== false || type !== "Boolean!")) values[name] = value;
    return value !== undefined;
  }

  const unapplied = [...params].filter(([name, text]) => text && (text !== params.get(name) || !apply(name, text)));
  const range: TimeRange = hasBounds ? bounds : { range: (own.range as Preset | undefined) ?? fallback };
  const project = (takesProject(address) && params.get(PROJECT)) || undefined;
  return { values, own, range, project, unapplied };
}
