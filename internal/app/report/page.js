
const words = document.getElementById("words");
const statusChoice = document.getElementById("status");
const table = document.getElementById("grid");
const offers = [...table.querySelectorAll("td a")].map(link => {
  const details = document.getElementById(link.hash.slice(1));
  // An offer that is opened from the list is as much the page's address as one that is followed from the grid.
  details.querySelector("summary").addEventListener("click", () => remember(details.open ? "#" : link.hash));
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
// The browser keeps the state of its history across a reload, and after Back.
function remember(address) {
  history.replaceState({ words: words.value, status: statusChoice.value }, "", address);
}
for (const field of [words, statusChoice]) {
  field.addEventListener("input", () => { filter(); remember(); });
}
document.querySelector(".filter").hidden = false;

function followAddress() {
  if (history.state) {
    words.value = history.state.words;
    statusChoice.value = history.state.status;
  }
  filter();
  const offer = offers.find(({ link }) => link.hash === location.hash);
  history.scrollRestoration = offer ? "manual" : "auto";
  // An offer that the filter hides clears the filter, so that the two never disagree.
  if (offer?.details.hidden) {
    words.value = statusChoice.value = "";
    filter();
  }
  if (offer) {
    offer.details.open = true;
    offer.details.scrollIntoView();
  }
  remember();
}
addEventListener("hashchange", followAddress);
addEventListener("pageshow", followAddress);
// A link to the address that the page has already gives no event.
for (const link of document.links) {
  link.addEventListener("click", () => link.hash === location.hash && followAddress());
}

if (!location.hash) {
  document.querySelector("details.attention")?.setAttribute("open", "");
}

// Paper cannot be clicked.
addEventListener("beforeprint", () => document.querySelectorAll("details.attention").forEach(details => { details.open = true; }));
