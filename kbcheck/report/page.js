"use strict";

// As in the index, neither case nor accents matter.
const fold = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

for (const box of document.querySelectorAll(".long")) {
  const [search, menu, count, more] = ["input", "select", "output", ".more"].map((name) =>
    box.querySelector(name),
  );
  const atOnce = Number(box.dataset.atOnce);
  const rows = Array.from(box.querySelectorAll("tbody tr"), (element) => ({
    element,
    kinds: element.dataset.kinds.split("|"),
    text: fold(Array.from(element.cells, (cell) => cell.textContent).join("\n")),
  }));

  let limit = atOnce;
  const show = (upTo) => {
    limit = upTo;
    const words = fold(search.value).split(/\s+/);
    let matches = 0;
    for (const { element, kinds, text } of rows) {
      const fits = (!menu.value || kinds.includes(menu.value)) && words.every((word) => text.includes(word));
      const hidden = !fits || ++matches > limit;
      if (element.hidden !== hidden) element.hidden = hidden;
    }
    more.hidden = matches <= limit;
    const shown = more.hidden ? "" : `, the first ${limit.toLocaleString("en")} shown`;
    count.value = `${matches.toLocaleString("en")} of ${rows.length.toLocaleString("en")}${shown}`;
  };

  // A click on a heading sorts by that column, and another reverses it. Numbers go by their value.
  const headings = Array.from(box.querySelectorAll("th"));
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      const textOf = (row) => row.element.cells[column].textContent.replace(/(?<=\d),(?=\d)/g, "");
      const compare = (a, b) => parseFloat(a) - parseFloat(b) || a.localeCompare(b, "en", { numeric: true });
      rows.sort((a, b) => sign * compare(textOf(a), textOf(b)));
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      for (const { element } of rows) element.parentNode.append(element);
      show(limit);
    }),
  );

  search.addEventListener("input", () => show(atOnce));
  menu.addEventListener("change", () => show(atOnce));
  more.addEventListener("click", () => show(limit * 4));
  show(atOnce);
}
