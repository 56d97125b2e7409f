// The entry page: reading, editing and rejecting.
import { fill, restored } from "./drafts.js";
import { selectedIn } from "./selection.js";

const main = document.querySelector("main");
const thread = document.querySelector(".thread");
export const edit = document.querySelector("#edit");

export function setMode(mode) {
  main.classList.remove("editing", "rejecting");
  if (mode) main.classList.add(mode);
  if (mode === "editing") edit.querySelector(":checked")?.focus();
  else if (mode === "rejecting") {
    const note = document.querySelector("#reject [name=note]");
    note.focus();
    note.select();
  } else thread.focus({ preventScroll: true });
}

// Puts the caret at the end of the form's main text.
export function write() {
  const { fix, root_cause: cause } = edit.elements;
  const box = fix.disabled ? cause : fix;
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
}

// The boxes are disabled rather than cleared, so that a slip of the status loses no text.
function followStatus() {
  const hasNoFix = ["unresolved", "not_a_question"].includes(edit.elements.status.value);
  edit.elements.fix.disabled = edit.elements.fix_posts.disabled = hasNoFix;
}

function useAsFix(button) {
  const { fix, fix_posts: posts, status } = edit.elements;
  const selected = selectedIn(button.closest(".post").querySelector(".prose"));
  fill(edit, {
    fix: fix.value || selected || button.dataset.text,
    fix_posts: [...new Set(posts.value.match(/\d+/g)).add(button.dataset.post)].join(", "),
    status: status.value === "confirmed" ? "confirmed" : "suggested",
  });
  write();
}

function swapVersions(button) {
  const { fill: name, text: other } = button.dataset;
  const mine = edit.elements[name].value;
  fill(edit, { [name]: other });
  button.dataset.text = mine;
  button.previousElementSibling.textContent = mine || "(empty)";
}

// A long thread opens at the fix, unless there is a difference to read first.
function scrollToFix() {
  const fix = document.querySelector(".gives-fix mark.fix") ?? document.querySelector(".gives-fix");
  if (!fix || location.hash || document.querySelector(".changes")) return;
  const top = fix.getBoundingClientRect().top - thread.getBoundingClientRect().top;
  if (top > thread.clientHeight * 0.8) thread.scrollTop = top - thread.clientHeight * 0.35;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { mode, focus, post, fill: clashing } = button.dataset;
  if (mode !== undefined) setMode(mode);
  if (focus) edit.elements[focus].focus();
  if (post) useAsFix(button);
  if (clashing) swapVersions(button);
});

if (thread) {
  thread.focus({ preventScroll: true });
  scrollToFix();
}
if (edit) {
  edit.addEventListener("input", followStatus);
  followStatus();
  if (restored.includes(edit)) setMode("editing");
  else if (main.matches(".rejecting") || restored.some((form) => form.id === "reject")) setMode("rejecting");
}

// A refusal may lie far down the page, most of all on a narrow screen.
const alert = document.querySelector(".problem") ?? document.querySelector("[role=alert]");
document.querySelector("[aria-invalid]")?.focus({ preventScroll: true });
alert?.scrollIntoView({ block: "center" });
