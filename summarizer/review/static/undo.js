// The actions that U and Y go through. They are this tab's own, since the server was started, so
// neither key can touch a review from another tab or an earlier session.
import "./drafts.js"; // That script reads the address before this one cleans it.

// The address without the parameters that only carry a message.
export function lasting(href) {
  const address = new URL(href);
  for (const name of ["flash", "noted"]) address.searchParams.delete(name);
  return address;
}

// An action moves only on the server's word, so one whose request fails is tried again.
function take(stacks, { outcome, ...action }) {
  if (outcome === "failed") return;
  const others = (stack) => stack.filter((item) => item.step !== action.step || item.undo !== action.undo);
  stacks.undo = others(stacks.undo);
  // A new action on a subject leaves nothing to redo on it. Its history keeps what was undone.
  stacks.redo = others(stacks.redo).filter((item) => outcome !== "did" || item.subject !== action.subject);
  if (outcome !== "refused") stacks[outcome === "undone" ? "redo" : "undo"].push(action);
}

history.replaceState(null, "", lasting(location));
const steps = document.querySelector("#steps");
const key = `steps ${steps.dataset.session}`;
const stacks = JSON.parse(sessionStorage.getItem(key)) ?? { undo: [], redo: [] };
if (steps.dataset.flash) take(stacks, JSON.parse(steps.dataset.flash));
sessionStorage.setItem(key, JSON.stringify(stacks));
for (const form of steps.querySelectorAll("form")) {
  const next = stacks[form.id].at(-1);
  if (!next) continue;
  form.elements.step.value = next.step;
  form.addEventListener("submit", () => (form.action = next[form.id] + location.search));
  for (const button of document.querySelectorAll(`.steps [form=${form.id}]`)) {
    button.hidden = false;
    button.title = next.title;
  }
}
