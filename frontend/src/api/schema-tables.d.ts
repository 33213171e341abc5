/** `vite.config.ts` turns the schema into these tables. */
declare module "*/schema.graphql" {
  /** The fields of each input, with their types. */
  export const INPUTS: Record<string, Record<string, string>>;
  /** The values of each enum. */
  export const ENUMS: Record<string, string[]>;
}
