// Writes src/generated from schemas/v1. With --check, it fails if the files there are out of date.

import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { URL } from "node:url";
import { shapesModule } from "./shapes.js";
import { typesModule } from "./types.js";

const BANNER = "// Made from schemas/v1 by `npm run generate`. Do not edit.\n\n";

function schema(name) {
  return JSON.parse(readFileSync(new URL(`../../../schemas/v1/${name}.schema.json`, import.meta.url), "utf8"));
}

const modules = {
  "shapes.ts": shapesModule(schema("record")),
  "types.ts": await typesModule(schema("canonical-dataset")),
};
for (const [name, source] of Object.entries(modules)) {
  const file = new URL(`../src/generated/${name}`, import.meta.url);
  if (!process.argv.includes("--check")) writeFileSync(file, BANNER + source);
  else if (readFileSync(file, "utf8") !== BANNER + source) throw new Error(`${name} is out of date: npm run generate`);
}
