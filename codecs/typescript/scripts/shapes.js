// Turns the record schema into the source of the shapes that src/shape.ts describes.

export function shapesModule(schema) {
  const constants = new Map();

  function shapeOf(node) {
    if (node.$ref) return constantFor(node.$ref.split("/").at(-1));
    if (node.if?.type === "array") return literal("one-or-list", { one: shapeOf(node.else), list: shapeOf(node.then) });
    if (node.if?.type === "object") return literal("chunk", { object: shapeOf(node.then) });
    if (node.if?.type === "string") return listOrText(node);
    if (node.enum) return literal("word", { words: JSON.stringify(node.enum.filter((word) => word !== null)) });
    const [type = "any"] = [node.type].flat();
    if (type === "array") return literal("list", { items: shapeOf(node.items), length: node.minItems });
    if (type === "object") return literal("map", { values: node.additionalProperties && shapeOf(node.additionalProperties) });
    const { minimum, maximum, exclusiveMinimum } = node;
    return literal(type === "string" ? "text" : type, { minimum, maximum, exclusiveMinimum });
  }

  /** The schema restricts text in place of a list only where that text holds JSON. */
  function listOrText(node) {
    return literal("list", { items: shapeOf(node.else.items), textForm: node.if.anyOf ? '"json"' : '"joined"' });
  }

  function constantFor(definition) {
    const name = definition.toUpperCase().replaceAll("-", "_");
    if (!constants.has(name)) constants.set(name, objectOf(schema.$defs[definition]));
    return name;
  }

  function objectOf({ properties, required = [], dependentSchemas = {} }) {
    // A key of form.keys is one whose presence forbids the field that it stands for.
    const aliases = Object.entries(dependentSchemas).flatMap(([key, { properties: others }]) =>
      Object.keys(others).filter((name) => others[name] === false).map((name) => [key, name]),
    );
    const fields = Object.entries(properties)
      .filter(([name]) => !aliases.some(([key]) => key === name))
      .map(([name, node]) => `    ${name}: ${shapeOf(node)},\n`);
    const rest = [required, Object.fromEntries(aliases)].map((value) => `  ${JSON.stringify(value)},\n`);
    return `objectShape(\n  {\n${fields.join("")}  },\n${rest.join("")})`;
  }

  constantFor("golden");
  constantFor("conversational-golden");
  const declarations = Array.from(constants, ([name, source]) => `export const ${name} = ${source};\n`);
  return ['import { objectShape } from "../shape.js";\n', ...declarations].join("\n");
}

function literal(type, properties) {
  const given = Object.entries(properties).filter(([, source]) => source !== undefined);
  return `{ ${[`type: "${type}"`, ...given.map(([name, source]) => `${name}: ${source}`)].join(", ")} }`;
}
