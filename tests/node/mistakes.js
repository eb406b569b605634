// What VS Code's JSON language service underlines, and why. The argument is a schema's name, and
// the input is a JSON array of documents. Prints [offset, length, message] for each problem in each.
const { readFileSync } = require("node:fs");
const { getLanguageService, TextDocument } = require("vscode-json-languageservice");

const schema = require(`../../schemas/v1/${process.argv[2]}.schema.json`);
const service = getLanguageService({});
service.configure({ schemas: [{ uri: "file:///schema.json", fileMatch: ["*"], schema }] });

async function problemsIn(text) {
  const document = TextDocument.create("file:///data.json", "json", 1, text);
  const problems = await service.doValidation(document, service.parseJSONDocument(document));
  return problems.map(({ range, message }) => [
    document.offsetAt(range.start),
    document.getText(range).length,
    message,
  ]);
}

const documents = JSON.parse(readFileSync(0, "utf8"));
Promise.all(documents.map(problemsIn)).then((found) => console.log(JSON.stringify(found)));
