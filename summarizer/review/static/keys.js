// A key presses the visible control that names it in data-key.
import { busy } from "./drafts.js";
import { edit, setMode, write } from "./editing.js";

const main = document.querySelector("main");
const all = (selector) => [...document.querySelectorAll(selector)];
const visible = (element) => element.getClientRects().length > 0;
const TYPING = "textarea, select, input:not([type=radio])";
let highlight = -1;
let newTextStarted = false;

function onScreen(element) {
  const { left, top, bottom } = element.getClientRects()[0];
  return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(left + 12, y)));
}

// G approves a later run's text only once all of it has been on screen. Until then it scrolls.
function showNewText(button) {
  const start = button.form.querySelector("p");
  if (!newTextStarted && !onScreen(start)) button.form.scrollIntoView();
  else if (onScreen(button)) return false;
  else {
    const pane = button.closest(".scroll");
    const scroller = pane.scrollHeight > pane.clientHeight ? pane : document.documentElement;
    const below = button.getBoundingClientRect().top > innerHeight / 2;
    scroller.scrollBy(0, scroller.clientHeight * (below ? 0.7 : -0.7));
  }
  newTextStarted = true;
  return true;
}

function nextHighlight() {
  // A quote that crosses code or a link is several marks, so this goes by block.
  const blocks = [...new Set(all(".thread mark").map((mark) => mark.closest("p, pre, li") ?? mark))];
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
  const named = (attribute) => all(`[${attribute}]`).find((one) => one.getAttribute(attribute) === key && visible(one));
  const control = named("data-key") ?? named("data-fallback-key");
  if (control && key === "g" && showNewText(control)) return true;
  if (control?.matches(TYPING)) control.select();
  else if (control) control.click();
  else if (key === "n") nextHighlight();
  else if (key === "j" || key === "k") moveInList(key === "j" ? 1 : -1);
  else return false;
  if (control?.matches("[type=radio], textarea")) control.focus();
  return true;
}

// While a form is open, a letter is text or nothing. A blind label's form is always open, so
// there that holds only while the focus is inside it.
function isShortcut(key, target) {
  if (target.matches(TYPING)) return false;
  if (/^[1-4]$/.test(key)) return true;
  if (edit?.contains(target)) {
    if (key.length === 1 && key !== " ") write();
    return false;
  }
  return !main.matches(".editing:not(.blind), .rejecting") || "n?".includes(key);
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (busy() || event.isComposing || (document.querySelector(":popover-open") && key !== "?")) return;
  const open = target.closest(".team-note form") ?? (edit && visible(edit) ? edit : null);
  if (key === "Enter" && modified && open) {
    open.requestSubmit();
  } else if (key === "Enter" && target.name === "q" && !event.shiftKey) {
    target.form.requestSubmit();
  } else if (key === "Escape") {
    if (!press(key)) target.blur();
  } else {
    // A held key must not approve entries that nobody has looked at.
    const held = event.repeat && !"jkn".includes(key);
    if (modified || held || !isShortcut(key, target) || !press(key.toLowerCase())) return;
  }
  event.preventDefault();
});
