// A form with data-live applies itself as it is changed. Only the elements with data-part are
// replaced, so the focus stays where it is and a list can be gone through with the arrow keys.
import { busy } from "./drafts.js";
import { lasting } from "./undo.js";

const PAUSE = 250; // Milliseconds without a key before typed text is applied.
const LONGEST_PASTE = 100_000; // Characters sent from a paste. Browsers limit an address.
const form = document.querySelector("form[data-live]");
const failure = document.querySelector("#not-applied");
let applied, timer, lastChanged;
let latestRequest = 0;

function wanted() {
  const address = new URL(form.dataset.live, location);
  const half = LONGEST_PASTE / 2;
  for (const [name, text] of new FormData(form)) {
    const sent = text.length > LONGEST_PASTE ? `${text.slice(0, half)}\n${text.slice(-half)}` : text;
    // What the server counted is its answer to the form, and no part of the question.
    if (text && !form.elements[name].matches("[data-part] input")) address.searchParams.set(name, sent);
  }
  return address.href;
}

// The answer to a request, or null if the server refuses it or a later request has been made.
async function fetched(address) {
  clearTimeout(timer);
  const request = ++latestRequest;
  const response = await fetch(address).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  if (request !== latestRequest || busy()) return null;
  failure.hidden = Boolean(response?.ok);
  if (response?.ok) return { page, url: response.url };
  const cause = page.querySelector("[role=alert]")?.textContent ?? "The server does not answer.";
  failure.textContent = `Not applied. ${cause}`;
  return null;
}

function replaceParts(page) {
  for (const part of document.querySelectorAll("[data-part]")) {
    const { value, childNodes } = page.getElementById(part.id);
    part.replaceChildren(...childNodes);
    if (part.matches("select")) part.value = value;
  }
}

// Returns whether the page now shows what the form says.
async function apply(changed) {
  const address = wanted();
  const answer = await fetched(address);
  if (!answer || address !== wanted()) return false;
  replaceParts(answer.page);
  // Several changes to one control are one step for Back.
  const sameStep = changed === lastChanged || answer.url === location.href;
  history[sameStep ? "replaceState" : "pushState"](null, "", answer.url);
  [applied, lastChanged] = [wanted(), changed];
  return true;
}

// Back and Forward change only the address. A reload could be overtaken by the next press, so the
// page follows in place.
async function followAddress() {
  const answer = await fetched(location.href);
  if (!answer) return;
  for (const source of answer.page.querySelector("form[data-live]").elements) {
    const control = form.elements[source.name];
    if (control) Object.assign(control, { value: source.value, checked: source.checked });
  }
  replaceParts(answer.page);
  [applied, lastChanged] = [wanted(), null];
}

if (form) {
  applied = wanted();
  lastChanged = null;
  form.addEventListener("input", ({ target }) => {
    for (const button of form.querySelectorAll("[data-until-counted]")) {
      button.textContent = button.dataset.untilCounted;
    }
    clearTimeout(timer);
    timer = setTimeout(apply, target.matches("select, [type=checkbox]") ? 0 : PAUSE, target);
  });
  form.addEventListener("submit", async (event) => {
    clearTimeout(timer);
    if (form.method === "post") return;
    event.preventDefault();
    if (await apply(form)) location.reload();
  });
  // A link that was made for other filters than the form shows waits for its replacement.
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("[data-part] a[id]");
    if (!link || applied === wanted()) return;
    event.preventDefault();
    if (await apply(link)) document.getElementById(link.id)?.click();
  });
  addEventListener("popstate", followAddress);
  // Back may have been pressed again while this page was loading.
  const loaded = performance.getEntriesByType("navigation")[0].name;
  if (lasting(loaded).search !== lasting(location).search) followAddress();
}
