// Prints the types that a generator makes. Arguments: typescript or go, and a schema's name.
const { readFileSync } = require("node:fs");

const generators = {
  typescript: (schema) => require("json-schema-to-typescript").compile(JSON.parse(schema), "Root"),
  async go(schema) {
    const { InputData, JSONSchemaInput, quicktype } = require("quicktype-core");
    const input = new JSONSchemaInput(undefined);
    await input.addSource({ name: "Dataset", schema });
    const inputData = new InputData();
    inputData.addInput(input);
    return (await quicktype({ inputData, lang: "go" })).lines.join("\n");
  },
};

const [language, name] = process.argv.slice(2);
const schema = readFileSync(`${__dirname}/../../schemas/v1/${name}.schema.json`, "utf8");
generators[language](schema).then(console.log);
