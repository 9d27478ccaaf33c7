// Pagefind: its own indexer, and the script that a reader's browser would load.
// kbcheck gate --engine 'node pagefind.mjs {root} {questions}'
import { createIndex, close } from "pagefind";
import { answerEach, pages } from "./pages.mjs";

const LANGUAGE = "en"; // the `lang` of your site's pages, which chooses the stemmer
const MOST_RESULTS = 20;

const { index } = await createIndex();
for (const [number, { title, html }] of pages.entries()) {
  const body = html.includes("<h1>") ? html : `<h1>${title}</h1>${html}`;
  const content = `<html lang="${LANGUAGE}"><body>${body}</body></html>`;
  const { errors } = await index.addHTMLFile({ url: `/${number}`, content });
  if (errors.length) throw new Error(errors.join("\n"));
}
const files = new Map((await index.getFiles()).files.map(({ path, content }) => [path, content]));
await close();

// The script fetches the index piece by piece. Here the pieces come from memory.
globalThis.fetch = async (url) => new Response(files.get(String(url).split("/pagefind/")[1].split("?")[0]));
const script = Buffer.from(files.get("pagefind.js")).toString("base64");
const pagefind = await import(`data:text/javascript;base64,${script}`);
await pagefind.options({ basePath: "/pagefind/", language: LANGUAGE });

await answerEach(async (question) => {
  const { results } = await pagefind.search(question);
  return Promise.all(
    results.slice(0, MOST_RESULTS).map(async ({ data, score }) => {
      const number = Number((await data()).raw_url.slice(1));
      return { path: pages[number].path, score };
    }),
  );
});
