// The entry page: reading, editing and rejecting.
import { fill, restored } from "./drafts.js";
import { selectedIn } from "./selection.js";

const main = document.querySelector("main");
const thread = document.querySelector(".thread");
export const edit = document.querySelector("#edit");

const TEXT_BOX = "textarea:enabled, input:enabled:not([type]), input[type=text]:enabled";

// The form that is open for typing, if there is one. Until it is closed, no letter is a shortcut.
export function openForm() {
  if (main.matches(".editing")) return edit;
  if (main.matches(".rejecting")) return document.querySelector("#reject");
  return [...document.querySelectorAll("details[open] > form")].find((form) => form.querySelector(TEXT_BOX));
}

// Puts the caret at the end of the form's main text.
export function write(form) {
  const box = (form === edit && form.querySelector("[name=fix]:enabled")) || form.querySelector(TEXT_BOX);
  box.focus({ preventScroll: form === edit && !box.value });
  box.setSelectionRange(box.value.length, box.value.length);
}

export function setMode(mode) {
  main.classList.remove("editing", "rejecting");
  if (mode) main.classList.add(mode);
  if (mode) write(openForm());
  else thread.focus({ preventScroll: true });
  if (mode === "rejecting") document.activeElement.select();
}

export function chooseStatus(place) {
  fill(edit, { status: edit.elements.status[place].value });
  setMode("editing");
}

// The boxes are disabled rather than cleared, so that a slip of the status loses no text.
function followStatus() {
  const hasNoFix = ["unresolved", "not_a_question"].includes(edit.elements.status.value);
  for (const box of edit.querySelectorAll("[data-about-fix]")) box.disabled = hasNoFix;
}

function useAsFix(button) {
  const { fix, fix_posts: posts, status } = edit.elements;
  const selected = selectedIn(button.closest(".post").querySelector(".prose"));
  fill(edit, {
    fix: fix.value || selected || button.dataset.text,
    fix_posts: [...new Set(posts.value.match(/\d+/g)).add(button.dataset.post)].join(", "),
    status: status.value === "confirmed" ? "confirmed" : "suggested",
  });
  setMode("editing");
}

function swapVersions(button) {
  const { fill: name, text: other } = button.dataset;
  const mine = edit.elements[name].value;
  const chosen = edit.querySelector(`[name="${name}"]:checked, [name="${name}"] :checked`);
  const shown = chosen?.labels?.[0].childNodes[1].textContent ?? chosen?.text;
  fill(edit, { [name]: other });
  button.dataset.text = mine;
  button.previousElementSibling.textContent = shown?.trim() || mine || "(empty)";
}

// A long thread opens at the best fix post, unless there is a difference to read first.
export const bestFix = document.querySelector(".post.best mark.fix") ?? document.querySelector(".post.best");

function scrollToFix() {
  if (!bestFix || location.hash || document.querySelector(".changes")) return;
  const top = bestFix.getBoundingClientRect().top - thread.getBoundingClientRect().top;
  if (top > thread.clientHeight * 0.8) thread.scrollTop = top - thread.clientHeight * 0.35;
}

document.addEventListener("click", (event) => {
  // The browser would open a folded form only after this, and leave the focus on its heading.
  const folded = event.target.closest("summary")?.parentElement;
  if (folded && !folded.open && folded.querySelector(`:scope > form :is(${TEXT_BOX})`)) {
    event.preventDefault();
    folded.open = true;
    write(folded.querySelector("form"));
  }
  const button = event.target.closest("button");
  if (!button) return;
  const { mode, post, take, fill: clashing } = button.dataset;
  if (mode !== undefined) setMode(mode);
  if (post) useAsFix(button);
  if (take) fill(edit, JSON.parse(take));
  if (clashing) swapVersions(button);
  if (button.matches(".unfold")) button.ariaExpanded = button.ariaExpanded !== "true";
});

if (thread) {
  thread.focus({ preventScroll: true });
  scrollToFix();
}
if (edit) {
  edit.addEventListener("input", followStatus);
  // A label's form is always in view, and is open from the moment that it is used.
  edit.addEventListener("focusin", () => main.classList.add("editing"));
  followStatus();
  if (restored.includes(edit)) setMode("editing");
  else if (main.matches(".rejecting") || restored.some((form) => form.id === "reject")) setMode("rejecting");
}

// A refusal may lie far down the page, most of all on a narrow screen.
const alert = main.querySelector(".problem") ?? main.querySelector("[role=alert]");
document.querySelector("[aria-invalid]")?.focus({ preventScroll: true });
alert?.scrollIntoView({ block: "center" });
