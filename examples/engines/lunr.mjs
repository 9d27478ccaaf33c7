// lunr, as the built-in search of MkDocs sets it up: an entry for each page and for each of its sections.
// kbcheck gate --engine 'node lunr.mjs {root} {questions}'
import lunr from "lunr";
import { answerEach, pages } from "./pages.mjs";

const MOST_RESULTS = 100;
const plain = (html) => html.replace(/<[^>]*>|&#?\w+;/g, " ");

const entries = pages.flatMap(({ path, title, html }) => {
  const sections = html.matchAll(/<h\d>(.*?)<\/h\d>([\s\S]*?)(?=<h\d>|$)/g);
  return [
    { path, title: plain(title), text: plain(html) },
    ...Array.from(sections, ([, heading, text]) => ({ path, title: plain(heading), text: plain(text) })),
  ];
});

const index = lunr(function () {
  this.field("title");
  this.field("text");
  this.ref("location");
  entries.forEach((entry, location) => this.add({ ...entry, location }));
});

await answerEach((question) =>
  index
    .search(question.replace(/[:^~*+\\?-]/g, " ")) // These are lunr's operators, and a question has none.
    .slice(0, MOST_RESULTS)
    .map(({ ref, score }) => ({ path: entries[ref].path, score })),
);
