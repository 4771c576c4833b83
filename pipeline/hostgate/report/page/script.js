// The page is whole without this script, which only saves steps.
const cells = [...document.querySelectorAll(".cell")];
const filter = document.querySelector("input");

// The file holds a shared turn once. A cell gets its own copy when it is opened.
function fill(cell) {
  for (const stub of cell.querySelectorAll("[data-shared]")) {
    const copy = document.querySelector(`[data-turn="${stub.dataset.shared}"]`).cloneNode(true);
    copy.open = "open" in stub.dataset;
    stub.replaceWith(copy);
  }
}

function narrow() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const cell of cells) {
    const text = `${cell.id} ${cell.querySelector(".verdict").textContent}`.toLowerCase();
    cell.hidden = !words.every((word) => text.includes(word));
  }
  const shown = cells.filter((cell) => !cell.hidden).length;
  document.querySelector("output").textContent = filter.value ? `${shown} of ${cells.length}` : "";
}

function reveal(hash) {
  const cell = cells.find((cell) => `#${cell.id}` === decodeURIComponent(hash));
  if (!cell) return;
  if (cell.hidden) {
    filter.value = "";
    narrow();
  }
  cell.open = true;
  cell.scrollIntoView();
  cell.querySelector("summary").focus();
}

for (const cell of cells) {
  cell.addEventListener("toggle", () => cell.open && fill(cell));
  if (cell.open) fill(cell);
}
filter.parentElement.hidden = false;
filter.addEventListener("input", narrow);
addEventListener("hashchange", () => reveal(location.hash));
// A link to the address that is shown already fires no hashchange.
addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) setTimeout(reveal, 0, location.hash);
});
reveal(location.hash);
