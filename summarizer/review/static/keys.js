// A key presses the visible control that names it in data-key.
import { busy } from "./drafts.js";
import { bestFix, chooseStatus, edit, openForm, write } from "./editing.js";

const all = (selector) => [...document.querySelectorAll(selector)];
const visible = (element) => element.getClientRects().length > 0;
const TYPING = "textarea, select, input:not([type=radio], [type=checkbox])";
let highlight = bestFix && blockOf(bestFix);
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

// A quote that crosses code or a link is several marks, so highlights go by block.
function blockOf(mark) {
  return mark.closest("p, pre, li") ?? mark;
}

// N goes on from the latest highlight, or from the top of the view if that has been scrolled away.
function nextHighlight() {
  const blocks = [...new Set(all(".thread mark").map(blockOf))];
  const viewTop = Math.max(document.querySelector(".thread")?.getBoundingClientRect().top, 0);
  const box = highlight?.getBoundingClientRect();
  const follows =
    box?.bottom > viewTop && box.top < innerHeight
      ? (block) => highlight.compareDocumentPosition(block) & Node.DOCUMENT_POSITION_FOLLOWING
      : (block) => block.getBoundingClientRect().top >= viewTop;
  highlight?.classList.remove("current");
  highlight = blocks.find(follows) ?? blocks[0];
  highlight?.classList.add("current");
  (highlight?.querySelector("mark") ?? highlight)?.scrollIntoView({ block: "center" });
}

function moveInList(step) {
  const rows = all(".rows a");
  rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
}

function press(key) {
  const named = (attribute) => all(`[${attribute}]`).find((one) => one.getAttribute(attribute) === key && visible(one));
  const control = named("data-key") ?? named("data-fallback-key");
  if (control && key === "g" && showNewText(control)) return true;
  if (control?.matches(TYPING)) {
    control.select();
    control.focus();
  } else if (control) control.click();
  else if (key === "n") nextHighlight();
  else if (key === "j" || key === "k") moveInList(key === "j" ? 1 : -1);
  else return false;
  return true;
}

// Returns whether the key was used up. While a form is open, every character is text for it.
function handle({ key, code, target, ctrlKey, metaKey, altKey, shiftKey, repeat }) {
  const modified = ctrlKey || metaKey || altKey;
  const form = openForm();
  const idle = !form && !target.matches(TYPING);
  const submittable = target.closest("details > form") ?? form ?? (edit && visible(edit) ? edit : null);
  const digit = /^(?:Digit|Numpad)([1-4])$/.exec(code)?.[1];
  if (key === "Enter" && modified && submittable) submittable.requestSubmit();
  else if (key === "Enter" && target.name === "q" && !shiftKey) target.form.requestSubmit();
  else if (key === "Escape") {
    if (press(key)) return true;
    form?.closest("details")?.removeAttribute("open");
    target.blur();
  } else if (edit && form === edit && digit && ctrlKey && !altKey) chooseStatus(digit - 1);
  else if (modified || key.length !== 1) return false;
  else if (!idle) {
    // A space is left to press the button that has the focus.
    if (form && !target.matches(TYPING) && key !== " ") write(form);
    return false;
  } else if (edit && "1234".includes(key)) chooseStatus(key - 1);
  // A held key must not approve entries that nobody has looked at.
  else return (!repeat || "jkn".includes(key)) && press(key.toLowerCase());
  return true;
}

document.addEventListener("keydown", (event) => {
  const helpIsOpen = document.querySelector(":popover-open") && event.key !== "?";
  if (!busy() && !event.isComposing && !helpIsOpen && handle(event)) event.preventDefault();
});
