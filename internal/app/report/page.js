
const words = document.getElementById("words");
const statusChoice = document.getElementById("status");
const table = document.getElementById("grid");
const offers = [...table.querySelectorAll("td a")].map(link => {
  const details = document.getElementById(link.hash.slice(1));
  link.addEventListener("click", () => reveal(details));
  return { link, details, name: details.querySelector(".name").textContent.replace(" on ", " ").toLowerCase() };
});

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  const rows = new Set(), columns = new Set([0]);
  let shown = 0;
  for (const { link, details, name } of offers) {
    const matches = wanted.every(word => name.includes(word)) && (!statusChoice.value || details.classList.contains(statusChoice.value));
    details.hidden = !matches;
    link.classList.toggle("dimmed", !matches);
    if (matches) {
      shown++;
      rows.add(link.closest("tr"));
      columns.add(link.parentElement.cellIndex);
    }
  }
  const all = !words.value && !statusChoice.value;
  for (const row of table.rows) {
    row.hidden = !all && row.rowIndex > 0 && !rows.has(row);
    [...row.cells].forEach((cell, column) => { cell.hidden = !all && !columns.has(column); });
  }
  document.getElementById("shown").value = all ? "" : `${shown} of ${offers.length} offers`;
  const by = [words.value, statusChoice.value && statusChoice.selectedOptions[0].text].filter(Boolean).join(", ");
  document.getElementById("filtered").textContent = all ? "" : `Filtered by ${by}: ${shown} of ${offers.length} offers.`;
}
words.addEventListener("input", filter);
statusChoice.addEventListener("change", filter);
document.querySelector(".filter").hidden = false;

// An offer that the filter hides clears the filter, so that the two never disagree.
function reveal(details) {
  if (details.hidden) {
    words.value = statusChoice.value = "";
    filter();
  }
  details.open = true;
}

function followLink() {
  const details = document.querySelector("details:target");
  if (details) {
    reveal(details);
    details.scrollIntoView();
  }
}
addEventListener("hashchange", followLink);

// After Back, the browser fills the form in again, later than this script runs and with no event.
addEventListener("pageshow", () => setTimeout(filter));
addEventListener("load", followLink);
if (!location.hash) {
  document.querySelector("details.attention")?.setAttribute("open", "");
}

// Paper cannot be clicked.
addEventListener("beforeprint", () => document.querySelectorAll("details.attention").forEach(details => { details.open = true; }));
