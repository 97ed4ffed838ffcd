// Sorts the index's drives by a column: the worst first, and at a second click the best. Rows without a value come last.
"use strict";

const table = document.getElementById("drives");
const headings = [...table.tHead.rows[0].cells];

headings.forEach((heading, column) => heading.querySelector("button")?.addEventListener("click", () => {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const merit = (row) => sign * Number(row.cells[column]?.dataset.merit);
  const rows = [...table.tBodies[0].rows].sort((a, b) => isNaN(merit(a)) - isNaN(merit(b)) || merit(a) - merit(b) || 0);
  table.tBodies[0].append(...rows);
  for (const other of headings) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}));
