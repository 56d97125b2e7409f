// The search box. Results take the place of the page, and the query is kept in the address, so
// that Back returns to them. The index is loaded when it is first needed.
"use strict";

(() => {
  const MOST_RESULTS = 30;
  const EXCERPT = 180;
  const LONGEST_KEPT_QUERY = 1000; // Servers refuse much longer addresses.
  const KINDS = { article: "Article", family: "Family", entry: "Thread", page: "Page" };
  const indexAddress = new URL(document.currentScript.dataset.index, location.href);
  const box = document.querySelector("#search");
  const results = document.querySelector("#results");
  const [status, list] = results.children;
  let loading;

  function ranking() {
    loading ??= new Promise((resolve, reject) => {
      const script = element("script", { src: indexAddress });
      script.onload = () => resolve(new Ranking(window.searchIndex));
      script.onerror = reject;
      document.head.append(script);
    }).catch(() => (loading = undefined));
    return loading;
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // An entry's fix, or an article's first remedy, says most about it.
  function excerpt(page) {
    const start = Math.max(0, page.text.search(/\bFix: |(?<=\b1\. )(?:Confirmed|Suggested) in /));
    const text = page.text.slice(start);
    return text.length > EXCERPT ? `${text.slice(0, EXCERPT).replace(/\s+\S*$/, "")} …` : text;
  }

  function result(page) {
    return element(
      "li",
      { className: page.kind },
      element("a", { href: new URL(page.url, indexAddress) }, page.title),
      element("small", {}, element("b", {}, KINDS[page.kind] ?? KINDS.page), ` ${page.summary}`),
      element("p", {}, page.kind === "family" ? "" : excerpt(page)),
    );
  }

  async function show() {
    const query = box.value.trim();
    results.hidden = !query;
    document.querySelector("main").hidden = Boolean(query);
    if (!query) return;
    status.textContent = "Searching …";
    const index = await ranking();
    if (query !== box.value.trim()) return;
    const pages = index?.search(query) ?? [];
    list.replaceChildren(...pages.slice(0, MOST_RESULTS).map(result));
    if (!index) status.textContent = "The search index could not be loaded. Try again.";
    else if (!pages.length) status.textContent = "Nothing matches. Try other words.";
    else if (pages.length > MOST_RESULTS) status.textContent = `The best ${MOST_RESULTS} results`;
    else status.textContent = pages.length === 1 ? "1 result" : `${pages.length} results`;
  }

  function rememberQuery() {
    const address = new URL(location.href);
    const query = box.value.trim().slice(-LONGEST_KEPT_QUERY);
    if (query) address.searchParams.set("q", query);
    else address.searchParams.delete("q");
    history.replaceState(null, "", address);
  }

  box.addEventListener("focus", ranking);
  box.addEventListener("input", () => {
    if (!box.value) rememberQuery();
    scrollTo(0, 0);
    show();
  });
  box.addEventListener("change", rememberQuery);
  box.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await show();
    if (!results.hidden) list.querySelector("a")?.focus(); // This also closes a phone's keyboard.
  });
  document.addEventListener("keydown", (event) => {
    const stops = [box, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && !event.target.matches("input, textarea")) {
      box.focus();
    } else if (event.key === "Escape" && box.value) {
      box.value = "";
      rememberQuery();
      show();
    } else if (step && !results.hidden) {
      stops[stops.indexOf(event.target) + step]?.focus();
    } else {
      return;
    }
    event.preventDefault();
  });

  box.value = new URLSearchParams(location.search).get("q") ?? "";
  show();
})();
