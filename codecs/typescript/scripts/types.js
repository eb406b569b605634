// Turns the closed schema of a dataset into TypeScript types.

import { compile } from "json-schema-to-typescript";

/** The closed schemas refuse unknown keys, but a record may hold them, so every object is opened. */
export function typesModule(schema) {
  const $defs = Object.fromEntries(Object.entries(schema.$defs).map(([name, node]) => [name, opened(node)]));
  return compile({ ...schema, $defs }, "Dataset", { bannerComment: "", additionalProperties: true });
}

function opened(node) {
  return node.properties ? { ...node, patternProperties: undefined, additionalProperties: true } : node;
}
