// Keys and the edit form. A key presses the visible control that names it in data-key.
"use strict";

const main = document.querySelector("main");
const edit = document.querySelector("#edit");
const thread = document.querySelector(".thread");
const all = (selector) => [...document.querySelectorAll(selector)];
const visible = (element) => element.getClientRects().length > 0;
const TYPING = "textarea, select, input:not([type=radio])";
let submitted = false;
let unsaved = false;
let highlight = -1;

function setMode(mode) {
  main.classList.remove("editing", "rejecting");
  if (mode) main.classList.add(mode);
  if (mode === "editing") edit.querySelector(":checked").focus();
  else if (mode === "rejecting") document.querySelector("#reject [name=note]").focus();
  else thread.focus({ preventScroll: true });
  if (!mode) unsaved = false;
}

// Disabled rather than cleared, so that a slip of the status loses no text.
function followStatus() {
  const hasNoFix = ["unresolved", "not_a_question"].includes(edit.elements.status.value);
  edit.elements.fix.disabled = edit.elements.fix_posts.disabled = hasNoFix;
}

function useAsFix(button) {
  const { fix, fix_posts: posts, status } = edit.elements;
  const selection = getSelection();
  const selected = button.closest(".post").contains(selection.anchorNode) && String(selection);
  const numbers = new Set(posts.value.match(/\d+/g));
  posts.value = [...numbers.add(button.dataset.post)].join(", ");
  fix.value ||= selected || button.dataset.text;
  if (!["confirmed", "suggested"].includes(status.value)) status.value = "suggested";
  unsaved = true;
  followStatus();
}

function nextHighlight() {
  // A quote that crosses code or a link is several marks, so go by block.
  const blocks = [...new Set(all("mark").map((mark) => mark.closest("p, pre, li") ?? mark))];
  highlight = (highlight + 1) % Math.max(blocks.length, 1);
  const block = blocks[highlight];
  (block?.querySelector("mark") ?? block)?.scrollIntoView({ block: "center" });
}

function moveInList(step) {
  const rows = all(".rows a");
  rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
}

function press(key) {
  if (/^[1-4]$/.test(key) && edit && !main.matches(".editing, .rejecting")) setMode("editing");
  const control = all("[data-key]").find((item) => item.dataset.key === key && visible(item));
  if (control?.matches(TYPING)) control.select();
  else if (control) control.click();
  else if (key === "n") nextHighlight();
  else if (key === "j" || key === "k") moveInList(key === "j" ? 1 : -1);
  else return false;
  if (control?.matches("[type=radio]")) control.focus();
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (event.isComposing || (document.querySelector(":popover-open") && key !== "?")) return;
  if (key === "Enter" && modified && edit && visible(edit)) {
    edit.requestSubmit();
  } else if (key === "Enter" && target.name === "q" && !event.shiftKey) {
    target.form.requestSubmit();
  } else if (key === "Escape") {
    if (!press(key)) target.blur();
  } else {
    // A held key must not approve entries that nobody has looked at.
    const held = event.repeat && !"jkn".includes(key);
    if (modified || held || target.matches(TYPING) || !press(key.toLowerCase())) return;
  }
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { mode, focus, post, confirm: question } = button.dataset;
  if (question && !confirm(question)) event.preventDefault();
  if (mode !== undefined) setMode(mode);
  if (focus) edit.elements[focus].focus();
  if (post) useAsFix(button);
});

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  const discards = unsaved && event.target !== edit;
  if (submitted || (discards && !confirm("Discard what you typed?"))) return event.preventDefault();
  submitted = true;
  document.body.classList.add("busy");
});

addEventListener("pageshow", () => {
  submitted = false;
  document.body.classList.remove("busy");
});

addEventListener("beforeunload", (event) => {
  if (unsaved && !submitted) event.preventDefault();
});

for (const field of all(".filters select, .threshold input")) {
  field.addEventListener("change", () => field.form.requestSubmit());
}

if (edit) {
  edit.addEventListener("input", (event) => (unsaved ||= event.target.matches(TYPING)));
  edit.addEventListener("change", followStatus);
  followStatus();
  const refusedField = edit.querySelector(":is(input, textarea):has(+ .problem)");
  unsaved = visible(edit) && Boolean(document.querySelector("[role=alert]"));
  if (refusedField) refusedField.focus();
  else if (main.matches(".rejecting")) setMode("rejecting");
  else thread.focus({ preventScroll: true });

  // In a long thread, open at the fix, unless there is a difference to read first.
  const fix = document.querySelector(".gives-fix mark.fix") ?? document.querySelector(".gives-fix");
  if (fix && !location.hash && !document.querySelector(".changes")) {
    const top = fix.getBoundingClientRect().top - thread.getBoundingClientRect().top;
    if (top > thread.clientHeight * 0.8) thread.scrollTop = top - thread.clientHeight * 0.35;
  }
}
