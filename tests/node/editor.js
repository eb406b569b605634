// What VS Code's JSON language service says of a document, under the settings of the current folder.
// Arguments: the file's name, and its text with ^ at the cursor.
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const { getLanguageService, TextDocument } = require("vscode-json-languageservice");

async function main(name, marked) {
  const settings = JSON.parse(readFileSync(".vscode/settings.json", "utf8"));
  const service = getLanguageService({
    schemaRequestService: async (uri) => readFileSync(new URL(uri), "utf8"),
  });
  service.configure({
    schemas: settings["json.schemas"].map(({ url, fileMatch }) => ({
      uri: pathToFileURL(url).href,
      fileMatch,
    })),
  });
  const document = TextDocument.create(pathToFileURL(name).href, "json", 1, marked.replace("^", ""));
  const cursor = document.positionAt(marked.indexOf("^"));
  const parsed = service.parseJSONDocument(document);
  const completions = await service.doComplete(document, cursor, parsed);
  const hover = await service.doHover(document, cursor, parsed);
  const problems = await service.doValidation(document, parsed);
  return {
    completions: completions.items.map((item) => item.label),
    hover: (hover?.contents ?? []).join("\n").replaceAll("\\", ""),
    underlined: problems.map((problem) => document.getText(problem.range)),
    messages: problems.map((problem) => problem.message),
  };
}

main(...process.argv.slice(2)).then((result) => console.log(JSON.stringify(result)));
