// What both adapters need: the notes as HTML, and a line of JSON for each question.
// The site is not built, since a build runs code from the change that is being judged.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";

const [root, questionsFile] = process.argv.slice(2);
const FRONT_MATTER = /^(---|\+\+\+)\r?\n([\s\S]*?)\r?\n\1\r?\n/;

function read(path) {
  const source = readFileSync(join(root, path), "utf8").replace(/^\uFEFF/, "");
  const fields = source.match(FRONT_MATTER)?.[2] ?? "";
  const html = marked.parse(source.replace(FRONT_MATTER, ""));
  const title = fields.match(/^title\s*[:=]\s*["']?(.*?)["']?\s*$/m) ?? html.match(/<h1>(.*?)<\/h1>/);
  return { path, html, title: title?.[1] ?? path };
}

export const pages = readdirSync(root, { recursive: true })
  .filter((path) => /\.(md|mdx|markdown)$/i.test(path))
  .sort()
  .map(read);

// `search` takes a question and returns its results, best first, each as { path, score }.
export async function answerEach(search) {
  for (const question of readFileSync(questionsFile, "utf8").split("\n").slice(0, -1)) {
    console.log(JSON.stringify({ results: await search(question) }));
  }
}
