// What has been typed into a form and not saved. It outlives Back, a reload and a stopped server,
// and always comes back with the revision that it was typed on, so a conflict is still noticed.

const forms = [...document.querySelectorAll("form[data-draft]")];
const savedIn = (form) => JSON.parse(form.dataset.saved);
const typedIn = (form) =>
  Object.fromEntries(
    Object.keys(savedIn(form))
      .filter((name) => form.elements[name])
      .map((name) => [name, form.elements[name].value]),
  );
const plain = (text) => text.replace(/\r\n?/g, "\n").trim();
const differs = (form, values) =>
  Object.entries(savedIn(form)).some(
    ([name, text]) => !["revision", "base"].includes(name) && plain(values[name] ?? text) !== plain(text),
  );
const touched = new Set(forms.filter((form) => "refused" in form.dataset));
const unsaved = () => [...touched].filter((form) => differs(form, typedIn(form)));

// True from the sending of a decision until the next page. Nothing else may be done meanwhile.
export const busy = () => document.body.classList.contains("busy");

export function fill(form, values) {
  for (const [name, text] of Object.entries(values)) {
    if (form.elements[name]) form.elements[name].value = text;
  }
  form.dispatchEvent(new Event("input"));
}

function discard(form) {
  fill(form, savedIn(form));
  for (const remark of document.querySelectorAll(".passing, .restored")) remark.hidden = true;
  for (const box of form.querySelectorAll("[aria-invalid]")) box.removeAttribute("aria-invalid");
}

// A page that reports a success follows the form that was sent, so that draft is done with.
const succeeded = document.querySelector(".toast:not(.refused)") || new URLSearchParams(location.search).has("noted");
if (succeeded) sessionStorage.removeItem(sessionStorage.getItem("sent"));
sessionStorage.removeItem("sent");

export const restored = [];
for (const form of forms) {
  const key = form.dataset.draft;
  const draft = JSON.parse(sessionStorage.getItem(key));
  if (draft && differs(form, draft) && !("refused" in form.dataset)) {
    fill(form, draft);
    form.querySelector(".restored")?.removeAttribute("hidden");
    form.closest("details")?.setAttribute("open", "");
    restored.push(form);
    touched.add(form);
  }
  form.addEventListener("input", () => {
    const typed = typedIn(form);
    touched.add(form);
    if (differs(form, typed)) sessionStorage.setItem(key, JSON.stringify(typed));
    else sessionStorage.removeItem(key);
  });
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-discard]");
  if (!button) return;
  discard(button.form);
  button.closest("details")?.removeAttribute("open");
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  const others = unsaved().filter((other) => other !== form);
  if (busy() || (others.length && !confirm("Leave what you typed unsaved?"))) return event.preventDefault();
  sessionStorage.setItem("sent", form.dataset.draft ?? "");
  if (event.submitter?.name !== "count") document.body.classList.add("busy");
});

addEventListener("beforeunload", (event) => {
  if (unsaved().length && !busy()) event.preventDefault();
});

// A page that the browser kept in memory would show an entry, or filters, as they no longer are.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
