// Orders pages for a query. Pages with the main error of a pasted log come first, articles before
// entries, and then those with its other errors. The rest are ranked by their words. No character
// of a query is syntax.
"use strict";

class Ranking {
  // Chinese, Japanese and Thai put no spaces between words, so each character counts as one.
  static UNSPACED = /[\u0e00-\u0e7f\u3040-\u9fff]/g;
  static TITLE_WEIGHT = 5;
  static ARTICLE_WEIGHT = 1.25;

  constructor(pages) {
    this.pages = pages;
    this.counts = new Map(); // For each word, how often each page has it.
    this.lengths = pages.map((page, number) => {
      this.count([page.title, ...page.signatures].join(" "), number, Ranking.TITLE_WEIGHT);
      return this.count(page.text, number, 1);
    });
    this.meanLength = this.lengths.reduce((sum, length) => sum + length, 1) / pages.length;
    this.signatures = pages.map((page) => page.signatures.map((text) => new Signature(text)));
  }

  static words(text) {
    const plain = text.replace(Ranking.UNSPACED, " $& ").normalize("NFKD").toLowerCase();
    const found = plain.replace(/[\u0300-\u036f]/g, "").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
    return found.map((word) => word.replace(/(?<=.{3})(?:ing|ed|es|e|(?<!s)s)$/, ""));
  }

  count(text, number, weight) {
    const words = Ranking.words(text);
    for (const word of words) {
      if (!this.counts.has(word)) this.counts.set(word, new Map());
      const pages = this.counts.get(word);
      pages.set(number, (pages.get(number) ?? 0) + weight);
    }
    return words.length;
  }

  // BM25, times the share of the query's words that the page has.
  wordScores(query) {
    const words = Ranking.words(query);
    const last = words.at(-1);
    if (last && !this.counts.has(last)) {
      // It may be half typed.
      words.push(...[...this.counts.keys()].filter((word) => word.startsWith(last)).slice(0, 20));
    }
    const found = new Map();
    for (const word of new Set(words)) {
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
      return score * Math.sqrt(matched / words.length || 0);
    };
  }

  search(query) {
    const log = new PastedLog(query);
    const isError = /error|exception|warning/i.test(query) && query.includes(":");
    const wordScore = this.wordScores(query);
    // An error may be worded as in none of an article's threads. The article then scores as its
    // closest thread does, and so stays ahead of it.
    const best = new Map();
    this.pages.forEach((page, number) => {
      for (const signature of isError ? page.signatures : []) {
        best.set(signature, Math.max(best.get(signature) ?? 0, wordScore(number)));
      }
    });
    const hits = this.pages.map((page, number) => {
      const match = log.bestOf(this.signatures[number]);
      const error = match?.length ?? 0;
      const isArticle = page.kind === "article";
      const lent = isArticle ? page.signatures.map((signature) => best.get(signature) ?? 0) : [];
      const words = Math.max(wordScore(number), ...lent) * (isArticle ? Ranking.ARTICLE_WEIGHT : 1);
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
