// A form with data-live applies itself as it is changed. Only the elements with data-part are
// replaced, so the focus stays where it is and a list can be gone through with the arrow keys.
import { busy } from "./drafts.js";

const PAUSE = 250; // Milliseconds without a key before typed text is applied.
const LONGEST_PASTE = 100_000; // Characters sent from a paste. Browsers limit an address.
const form = document.querySelector("form[data-live]");
const failure = document.querySelector("#not-applied");
let applied, timer, lastChanged;

function wanted() {
  const address = new URL(form.dataset.live, location);
  const half = LONGEST_PASTE / 2;
  for (const [name, text] of new FormData(form)) {
    const sent = text.length > LONGEST_PASTE ? `${text.slice(0, half)}\n${text.slice(-half)}` : text;
    // What the server counted is its answer to the form, and no part of the question.
    if (text && !form.elements[name].closest("[data-part]")) address.searchParams.set(name, sent);
  }
  return address.href;
}

// Returns whether the page now shows what the form says.
async function apply(changed) {
  clearTimeout(timer);
  const address = wanted();
  const response = await fetch(address).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  if (address !== wanted() || busy()) return false;
  failure.hidden = Boolean(response?.ok);
  if (!response?.ok) {
    const cause = page.querySelector("[role=alert]")?.textContent ?? "The server does not answer.";
    failure.textContent = `Not applied. ${cause}`;
    return false;
  }
  for (const part of document.querySelectorAll("[data-part]")) {
    part.replaceChildren(...page.getElementById(part.id).childNodes);
  }
  for (const step of document.querySelectorAll("#steps form")) {
    step.action = new URL(step.action).pathname + new URL(response.url).search;
  }
  // Several changes to one control are one step for Back.
  const sameStep = changed === lastChanged || response.url === location.href;
  history[sameStep ? "replaceState" : "pushState"](null, "", response.url);
  [applied, lastChanged] = [address, changed];
  return true;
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
  form.addEventListener("submit", (event) => {
    clearTimeout(timer);
    if (form.method === "post") return;
    event.preventDefault();
    location.assign(wanted());
  });
  // A link that was made for other filters than the form shows waits for its replacement.
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("[data-part] a[id]");
    if (!link || applied === wanted()) return;
    event.preventDefault();
    if (await apply(link)) document.getElementById(link.id)?.click();
  });
  addEventListener("popstate", () => location.reload());
}
