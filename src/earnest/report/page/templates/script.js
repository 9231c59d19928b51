"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const cell = (row) => row.cells[heading.cellIndex];
  const rows = [...body.rows];
  const numeric = rows.some((row) => "value" in cell(row).dataset);
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : !numeric;
  const value = (row) => Number(cell(row).dataset.value ?? (ascending ? Infinity : -Infinity));
  const compare = numeric
    ? (a, b) => value(a) - value(b) || 0
    : (a, b) => collator.compare(cell(a).textContent, cell(b).textContent);
  body.append(...rows.sort((a, b) => (ascending ? compare(a, b) : compare(b, a))));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

for (const heading of all("table:not(.plain) thead th:not(.fixed)")) {
  if (heading.closest("table").tBodies[0].rows.length < 2) continue;
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}

for (const input of all("input[data-within]")) {
  const scope = document.getElementById(input.dataset.within);
  input.parentNode.hidden = false;
  input.addEventListener("input", () => {
    const wanted = input.value.trim().toLowerCase();
    const rows = all("tbody tr", scope);
    const matches = (row) => row.textContent.toLowerCase().includes(wanted);
    for (const row of rows) row.classList.toggle("unmatched", !matches(row));
    const found = rows.filter(matches).length;
    input.nextElementSibling.textContent = wanted ? `${found} of ${rows.length}` : "";
  });
}

// A link to something folded unfolds it.
addEventListener("hashchange", () => {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches("details")) target.open = true;
});

// Paper cannot be unfolded.
let folded = [];
addEventListener("beforeprint", () => {
  folded = all("details:not([open])");
  for (const group of folded) group.open = true;
});
addEventListener("afterprint", () => {
  for (const group of folded) group.open = false;
});
