// Ajv with every strict check on. Each input line is [schema name, value]; each reply, a verdict.
const { createInterface } = require("node:readline");
const Ajv = require("ajv/dist/2020");

function refuse(...words) {
  throw new Error(`Ajv logged: ${words.join(" ")}`);
}

const logger = { log: refuse, warn: refuse, error: refuse };
const validators = {};

createInterface({ input: process.stdin }).on("line", (line) => {
  const [name, value] = JSON.parse(line);
  validators[name] ??= new Ajv({ strict: true, logger }).compile(
    require(`../../schemas/v1/${name}.schema.json`),
  );
  console.log(JSON.stringify(validators[name](value)));
});
