// The steps that U and Y go through. They are this tab's own, since the server was started, so
// neither key can touch a review from another tab or an earlier sitting.
import "./drafts.js"; // That script reads the address before this one cleans it.

const steps = document.querySelector("#steps");
const address = new URL(location);
for (const name of ["did", "undone", "redone", "noted"]) address.searchParams.delete(name);
if (address.href !== location.href) history.replaceState(null, "", address);

function take(stacks, news) {
  const others = (stack) => stack.filter((item) => item.step !== news.step);
  stacks.undo = others(stacks.undo);
  // A new decision on an entry leaves nothing to redo on it. Its history keeps what was undone.
  stacks.redo = others(stacks.redo).filter((item) => news.kind !== "did" || item.entry !== news.entry);
  stacks[news.kind === "undone" ? "redo" : "undo"].push(news);
}

if (steps) {
  const key = `steps ${steps.dataset.sitting}`;
  const stacks = JSON.parse(sessionStorage.getItem(key)) ?? { undo: [], redo: [] };
  const save = () => sessionStorage.setItem(key, JSON.stringify(stacks));
  if (steps.dataset.news) take(stacks, JSON.parse(steps.dataset.news));
  save();
  for (const form of steps.querySelectorAll("form")) {
    const next = stacks[form.id].at(-1);
    if (!next) continue;
    form.elements.step.value = next.step;
    for (const button of document.querySelectorAll(`.steps [form=${form.id}]`)) {
      button.hidden = false;
      button.title = next.title;
    }
    // The step is taken off when it is sent, so that a refused one does not block those under it.
    addEventListener("submit", (event) => {
      if (event.target !== form || event.defaultPrevented) return;
      stacks[form.id].pop();
      save();
    });
  }
}
