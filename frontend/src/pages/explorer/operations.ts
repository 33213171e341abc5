import { Kind, parse } from "graphql";

/** The name of the operation at the cursor, or else of the last one before it. None where there is no choice. */
export function operationAt(query: string, cursor: number): string | undefined {
  try {
    const operations = parse(query).definitions.filter((definition) => definition.kind === Kind.OPERATION_DEFINITION);
    if (operations.length < 2) return undefined;
    return (operations.findLast(({ loc }) => loc && loc.start <= cursor) ?? operations[0])?.name?.value;
  } catch {
    // The server says where the syntax is wrong.
    return undefined;
  }
}
