// Orders pages for a query. Pages with the main error of a pasted log come first, articles before
// entries, and then those with its other errors. The rest are ranked by their words. No character
// of a query is syntax.
"use strict";

class Ranking {
  // These scripts put no spaces between words, so each character counts as one.
  static UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]/g;
  static PART_OF_A_NAME = /[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g;
  // Each of these wordings is read as the one word that stands for them all.
  static SYNONYMS = Object.entries({
    unavailable:
      /\b(?:(?:can)?not|\w+n['’]t|unable to|fail\w* to) (?:be\w* )?(?:find|found|see|detect|recogni[sz]|available)\w*/gi,
    hang: /\b(?:freez\w+|frozen?|stuck)\b/gi,
    segfault: /\b(?:segmentation faults?|sigsegv)\b/gi,
    "out of memory": /\boom\b/gi,
    gpu: /\b(?:cuda|(?:graphics|video) cards?)\b/gi,
    torch: /\bpytorch\b/gi,
  });
  static REST_OF_LOG = 0.1; // What the frames and other lines count for, beside the main error.
  static TITLE_WEIGHT = 5;
  static THREAD_TITLE_WEIGHT = 2;
  static ARTICLE_WEIGHT = 1.25;

  constructor(pages) {
    this.pages = pages;
    this.counts = new Map(); // For each word, how often each page has it.
    this.lengths = pages.map((page, number) => {
      this.count([page.title, ...page.signatures].join(" "), number, Ranking.TITLE_WEIGHT);
      return this.count(`${page.text} ${page.asked ?? ""}`, number, 1);
    });
    // An article is also found by its threads' titles, which are how people put its problem.
    const articles = new Map(pages.map((page, n) => [page.kind === "article" && page.article, n]));
    this.articleOf = pages.map((page) => (page.article ? articles.get(page.article) : undefined));
    pages.forEach((page, number) => {
      if (page.kind === "entry" && this.articleOf[number] !== undefined) {
        this.count(page.title, this.articleOf[number], Ranking.THREAD_TITLE_WEIGHT);
      }
    });
    this.titles = pages.map((page) => Ranking.unifiedWords(page.title));
    this.meanLength = this.lengths.reduce((sum, length) => sum + length, 1) / pages.length;
    this.signatures = pages.map((page) => page.signatures.map((text) => new Signature(text)));
  }

  static words(text) {
    const plain = text.replace(Ranking.UNSPACED, " $& ").normalize("NFKD").toLowerCase();
    const found = plain.replace(/[\u0300-\u036f]/g, "").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
    return found.map((word) => word.replace(/(?<=.{3})(?:ing|ed|es|e|(?<!s)s)$/, ""));
  }

  static unifiedWords(text) {
    const unify = (all, [word, forms]) => all.replace(forms, word);
    return Ranking.words(Ranking.SYNONYMS.reduce(unify, text));
  }

  count(text, number, weight) {
    // A name also counts by its parts and by each two that are neighbours, so that "memcpy" finds
    // `cudaMemcpyAsync` and "allreduce" finds `ncclAllReduce`.
    const names = text.match(/\b(?=\w*[a-z][A-Z])\w{1,40}\b/g) ?? [];
    const parts = names.flatMap((name) => {
      const each = name.match(Ranking.PART_OF_A_NAME);
      const joined = each.slice(1).map((part, place) => each[place] + part);
      return [...each, ...joined.filter((pair) => pair !== name)];
    });
    // A page keeps its own wording too, so that a half-typed word finds it.
    const synonyms = Ranking.SYNONYMS.flatMap(([word, forms]) => text.match(forms)?.fill(word) ?? []);
    const words = Ranking.words([text, ...parts, ...synonyms].join(" "));
    for (const word of words) {
      if (!this.counts.has(word)) this.counts.set(word, new Map());
      const pages = this.counts.get(word);
      pages.set(number, (pages.get(number) ?? 0) + weight);
    }
    return words.length;
  }

  // BM25, times the share of the query's words that the page has. A page whose title says nothing
  // that the query does not is about that very problem, and counts up to twice.
  wordScores(query) {
    const words = Ranking.unifiedWords(query);
    const last = words.at(-1);
    if (last && !this.counts.has(last)) {
      // It may be half typed.
      words.push(...[...this.counts.keys()].filter((word) => word.startsWith(last)).slice(0, 20));
    }
    const found = new Map();
    const asked = new Set(words);
    for (const word of asked) {
      const pages = this.counts.get(word) ?? new Map();
      const rarity = Math.log(1 + (this.pages.length - pages.size + 0.5) / (pages.size + 0.5));
      for (const [number, count] of pages) {
        const damping = 1.2 * (0.4 + (0.6 * this.lengths[number]) / this.meanLength);
        const [score, matched] = found.get(number) ?? [0, 0];
        found.set(number, [score + (rarity * count) / (count + damping), matched + 1]);
      }
    }
    return (number) => {
      const [score, matched] = found.get(number) ?? [0, 0];
      const title = this.titles[number];
      const shareOfTitle = title.filter((word) => asked.has(word)).length / (title.length || 1);
      return score * Math.sqrt(matched / words.length || 0) * (1 + shareOfTitle ** 4);
    };
  }

  search(query) {
    const log = new PastedLog(query);
    const [ofAll, ofError] = [this.wordScores(query), this.wordScores(log.mainError ?? "")];
    const bestOfAll = this.pages.reduce((best, _, number) => Math.max(best, ofAll(number)), 1);
    const weight = log.mainError ? Ranking.REST_OF_LOG / bestOfAll : 1;
    const own = this.pages.map((_, number) => ofError(number) + weight * ofAll(number));
    const matches = this.signatures.map((signatures) => log.bestOf(signatures));
    // An article scores at least as its closest thread does, and so stays ahead of it. That holds
    // for a thread's other errors only if the log has the article's error too.
    const scores = [...own];
    this.articleOf.forEach((article, number) => {
      if (article === undefined) return;
      scores[article] = Math.max(scores[article], own[number]);
      const isCloser = PastedLog.compare(matches[number], matches[article]) < 0;
      if (matches[article] && isCloser) matches[article] = matches[number];
    });
    const hits = this.pages.map((page, number) => {
      const match = matches[number];
      const error = match?.length ?? 0;
      const isArticle = page.kind === "article";
      const words = scores[number] * (isArticle ? Ranking.ARTICLE_WEIGHT : 1);
      return { page, match, error, words, pinned: isArticle && error ? 1 : 0 };
    });
    return hits
      .filter((hit) => hit.error || hit.words)
      .sort(
        (a, b) =>
          PastedLog.compare(a.match, b.match) ||
          b.pinned - a.pinned ||
          b.error - a.error ||
          a.pinned * (b.page.threads - a.page.threads) ||
          Math.sign(a.error) * (b.page.solved - a.page.solved) ||
          b.words - a.words,
      )
      .map((hit) => hit.page);
  }
}
