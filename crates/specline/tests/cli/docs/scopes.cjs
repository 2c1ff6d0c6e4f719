// Prints the innermost scope of every character of the texts in texts.json, under the grammar in the file named.
const fs = require("fs");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

async function main(path) {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const raw = textmate.parseRawGrammar(fs.readFileSync(path, "utf8"), path);
  const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => raw });
  const grammar = await registry.loadGrammar(raw.scopeName);
  const scopes = (text) => {
    let state = textmate.INITIAL;
    return text.split("\n").flatMap((line) => {
      const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
      state = ruleStack;
      const scopeAt = (at) => tokens.findLast((token) => token.startIndex <= at).scopes.at(-1);
      return Array.from({ length: line.length + 1 }, (_, at) => scopeAt(at));
    });
  };
  console.log(JSON.stringify(JSON.parse(fs.readFileSync("texts.json", "utf8")).map(scopes)));
}

main(process.argv[2]);
