import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { buildSchema, isEnumType, isInputObjectType } from "graphql";
import { defineConfig, type Plugin } from "vitest/config";

const byName = <Item extends { name: string }>(items: readonly Item[], value: (item: Item) => unknown) =>
  Object.fromEntries(items.map((item) => [item.name, value(item)]));

/** A list reads its address by the schema's own filters, so a new field needs no code in the console. */
const schemaTables: Plugin = {
  name: "schema-tables",
  transform(text, file) {
    if (!file.endsWith("/schema.graphql")) return;
    const types = Object.values(buildSchema(text).getTypeMap()).filter((type) => !type.name.startsWith("__"));
    const inputs = byName(types.filter(isInputObjectType), (input) =>
      byName(Object.values(input.getFields()), (field) => String(field.type)),
    );
    const enums = byName(types.filter(isEnumType), (type) => type.getValues().map((value) => value.name));
    return `export const INPUTS = ${JSON.stringify(inputs)}, ENUMS = ${JSON.stringify(enums)};`;
  },
};

export default defineConfig({
  base: "/admin/",
  plugins: [react({ jsxImportSource: "@/lib/spelling" }), tailwindcss(), schemaTables],
  resolve: { tsconfigPaths: true },
  logLevel: "warn",
  build: {
    outDir: "../backend/toolledger/console",
    emptyOutDir: true,
    // A font that is inlined in the style sheet is downloaded even if no text needs it.
    assetsInlineLimit: 0,
    // The explorer's editor is this large, and loads only on its own page.
    chunkSizeWarningLimit: 700,
  },

  // A zone with daylight saving, west of UTC, shows mistakes that UTC hides.
  test: { env: { TZ: "America/New_York" } },
});
