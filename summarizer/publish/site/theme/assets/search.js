// The search box. Results take the place of the page, and the query is kept in the browser's
// history, so that Back returns to them. The index is loaded when it is first needed.
"use strict";

(() => {
  const MOST_RESULTS = 30;
  const EXCERPT = 180;
  const LONGEST_QUERY_IN_ADDRESS = 500; // Servers refuse much longer addresses.
  const KINDS = { article: "Article", family: "Family", entry: "Thread", page: "Page" };
  const indexAddress = new URL(document.currentScript.dataset.index, location.href);
  const box = document.querySelector("#search");
  const main = document.querySelector("main");
  const results = document.querySelector("#results");
  const [status, list] = results.children;
  let loading;
  let pasted = history.state?.query ?? "";
  // Where the reader was on the page before searching: a scroll position and a focused element.
  let place = history.state?.scroll ? { scroll: history.state.scroll } : undefined;

  function ranking() {
    loading ??= new Promise((resolve, reject) => {
      const script = element("script", { src: indexAddress });
      script.onload = () => resolve(new Ranking(window.searchIndex));
      script.onerror = reject;
      document.head.append(script);
    }).catch(() => (loading = undefined));
    return loading;
  }

  // The box cannot hold line breaks, which tell a log's messages apart, so a paste is kept whole.
  function currentQuery() {
    const isUnchanged = pasted.replace(/\s/g, "") === box.value.replace(/\s/g, "");
    return (isUnchanged ? pasted : box.value).trim();
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function excerpt(page) {
    const text = page.description || page.text;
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
    const query = currentQuery();
    results.hidden = !query;
    main.hidden = Boolean(query);
    if (!query) return;
    status.textContent = "Searching …";
    const index = await ranking();
    if (query !== currentQuery()) return;
    const pages = index?.search(query) ?? [];
    list.replaceChildren(...pages.slice(0, MOST_RESULTS).map(result));
    if (!index) status.textContent = "The search index could not be loaded. Try again.";
    else if (!pages.length) status.textContent = "Nothing matches. Try other words.";
    else if (pages.length > MOST_RESULTS) status.textContent = `The best ${MOST_RESULTS} results`;
    else status.textContent = pages.length === 1 ? "1 result" : `${pages.length} results`;
  }

  // The history has the whole query. The address, which may be shared, has a long one's error.
  function rememberQuery() {
    const address = new URL(location.href);
    const query = currentQuery();
    const isLong = query.length > LONGEST_QUERY_IN_ADDRESS;
    const short = isLong ? new PastedLog(query).mainError ?? query : query;
    if (query) address.searchParams.set("q", short.slice(0, LONGEST_QUERY_IN_ADDRESS));
    else address.searchParams.delete("q");
    history.replaceState({ query, scroll: place?.scroll }, "", address);
  }

  function notePlace() {
    const focused = document.activeElement;
    if (!main.hidden) place = { scroll: scrollY, focused: main.contains(focused) ? focused : null };
  }

  function returnToPage() {
    box.value = "";
    show();
    scrollTo({ top: place?.scroll ?? 0, behavior: "instant" });
    rememberQuery();
  }

  box.addEventListener("focus", ranking);
  box.addEventListener("paste", (event) => (pasted = event.clipboardData.getData("text")));
  box.addEventListener("pointerdown", notePlace);
  box.addEventListener("beforeinput", () => place ?? notePlace());
  box.addEventListener("input", () => {
    if (!box.value) return returnToPage();
    scrollTo(0, 0);
    show();
  });
  box.addEventListener("change", rememberQuery);
  list.addEventListener("click", rememberQuery);
  box.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await show();
    if (!results.hidden) list.querySelector("a")?.focus(); // This also closes a phone's keyboard.
  });
  document.addEventListener("keydown", (event) => {
    const stops = [box, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && !event.target.matches("input, textarea")) {
      notePlace();
      box.focus();
    } else if (event.key === "Escape" && (box.value || event.target === box)) {
      returnToPage();
      box.blur();
      place?.focused?.focus({ preventScroll: true });
      place = undefined;
    } else if (step && !results.hidden) {
      stops[stops.indexOf(event.target) + step]?.focus();
    } else {
      return;
    }
    event.preventDefault();
  });

  box.value = pasted.replace(/\n/g, " ") || (new URLSearchParams(location.search).get("q") ?? "");
  show();
})();
