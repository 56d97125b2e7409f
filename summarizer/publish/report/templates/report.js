"use strict";

// Opens the entry or the row that the address names, such as "#signature-3".
function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const card = document.querySelector("dialog[open]");
  if (card !== target) card?.close();
  if (target instanceof HTMLDialogElement && !target.open) target.showModal();
  if (target instanceof HTMLDetailsElement) target.open = true;
}

// An entry opens over the page, so that the reader keeps their place. It gets a step in the
// history, so that Back closes it.
function openCard(hash) {
  history.pushState({ card: hash }, "", hash);
  reveal();
}

function copyParagraph(button) {
  const paragraph = document.getElementById("paragraph");
  getSelection().selectAllChildren(paragraph);
  navigator.clipboard?.writeText(paragraph.textContent).then(() => (button.textContent = "Copied"));
}

function sortBy(button) {
  const heading = button.parentElement;
  const place = [...heading.parentElement.children].indexOf(heading);
  const table = button.closest(".sortable");
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : "ascending" in button.dataset;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const list = table.querySelector(".rows");
  const cellOf = (row) => (row.querySelector(".cells") ?? row).children[place];
  const compare = place === 0
    ? (a, b) => a.textContent.localeCompare(b.textContent, "en", { numeric: true })
    : (a, b) => a.dataset.value - b.dataset.value || 0;
  // Rows that lack the figure come last either way.
  const lacks = (cell) => place > 0 && !cell.dataset.value;
  list.append(...[...list.children].sort((first, second) => {
    const [a, b] = [cellOf(first), cellOf(second)];
    return lacks(a) - lacks(b) || (ascending ? compare(a, b) : compare(b, a));
  }));
}

function save(button) {
  const chart = new XMLSerializer().serializeToString(button.parentElement.querySelector(".wide"));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([chart], { type: "image/svg+xml" }));
  link.download = `${button.dataset.name.toLowerCase().replaceAll(" ", "-")}.svg`;
  link.click();
}

document.addEventListener("click", (event) => {
  const clicked = event.target;
  const link = clicked.closest("a[href^='#']");
  if (link?.hash.startsWith("#entry-")) {
    event.preventDefault();
    openCard(link.hash);
  } else if (link?.hash === location.hash) {
    reveal();
  }
  if (clicked.matches("dialog")) clicked.close(); // The click was on the backdrop.
  if (clicked.matches(".sort")) sortBy(clicked);
  if (clicked.matches(".save")) save(clicked);
  if (clicked.matches(".copy")) copyParagraph(clicked);
});
// A card that is closed in any other way takes its step out of the history.
document.addEventListener("close", (event) => {
  if (history.state?.card === `#${event.target.id}`) history.back();
}, true);
window.addEventListener("popstate", reveal);
reveal();
