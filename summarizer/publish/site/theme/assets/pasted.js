// Finds a page's error signatures in a pasted log, and tells which of them matters most there.
// It follows summarizer/facts/logs.py, and both are tested on tests/facts/pasted.json.
"use strict";

class Signature {
  // A signature has these where an error line has its numbers, paths and times. Between its
  // clauses, too, the line may have something that the signature has dropped.
  static GAP = /\bN(?:D|d|th|ms|s| bytes)?\b|<(?:path|url|time)>|: | \(/;
  // People often leave off the exception's name, and releases rename it.
  static EXCEPTION = /^\s*[\w.]*(?:Error|Exception|Warning)\s*:/i;
  static WARNING = /^(?:\w+ )?\w*warn/i;
  static CRASH = /^(?:Segmentation fault|Bus error|Illegal instruction|Abort|Killed)|signal|exitcode/;
  // Another process failed first, or the reason is given further on.
  static AFTERMATH = /connection (?:closed|reset) by peer|communicator was aborted|graph execution error|error occurred while calling/i;
  static FEWEST_WORDS = 3; // Fewer words than this do not tell one error from another.

  constructor(text) {
    const message = text.replace(Signature.EXCEPTION, "");
    const pieces = (Signature.isTelling(message) ? message : text).split(Signature.GAP);
    this.parts = pieces.map(Signature.tokens).filter((part) => part.trim());
    this.whole = Signature.tokens(this.parts.join(""));
    this.words = Signature.wordsOf(this.whole);
    this.isLabelled = message !== text;
    this.isWarning = Signature.WARNING.test(text);
    this.isAftermath = Signature.AFTERMATH.test(text);
    this.isCrash = Signature.CRASH.test(text);
  }

  // The words and numbers, with a space at each end so that only whole ones match.
  static tokens(text) {
    return ` ${(text.toLowerCase().match(/\p{L}+|\d+/gu) ?? []).join(" ")} `;
  }

  static wordsOf(text) {
    return new Set(text.toLowerCase().match(/\p{L}+/gu));
  }

  static isTelling(text) {
    return (text.match(/\p{L}+/gu) ?? []).length >= Signature.FEWEST_WORDS;
  }
}

class PastedLog {
  static COLOUR = /(?:[\x1b\ufffd\u241b←]|\^\[|#033|\\(?:033|x1b|e|u001b))?\[\d[\d;]*m/gi;
  static FAULT = /\w(?:Error|Exception)\b|[Aa]ssert|ASSERT|: error|CUDA error|panicked/;
  static SAYS_LITTLE = /KeyError|StopIteration|JSONDecodeError|\w(?:Error|Exception|\.Empty)\s*$/;
  static LOOK_UP = /FileNotFoundError|AttributeError/;
  // A log may have lost its line breaks, so a line also starts wherever one of these does.
  static LINE_START =
    /\n|\s(?=[\w.]*(?:Error|Exception|Warning):|Traceback \(|File "|During handling|The above exception|Caused by: |\[cause\]: |terminate called|(?:ERROR|WARN\w*|INFO)\b|\S+:\d+:)/;
  static MESSAGE = /(?<!except )\b[\w.]*(?:Error|Exception|CUDA error): \S.*/;
  static WRAPPER = /Caught \w+ in |ChildFailed|CalledProcess|following e|did not complete|\bsee\b.{0,40} above/i;
  static POINTS_ELSEWHERE = /\bfor more (?:information|details)\b/i;
  static EXCEPTION_OR_IGNORED = /(?:Error|Exception): |Exception ignored in/;
  static LEAST_LIKENESS = 0.6; // The share of their words that two forms of one error have in common.
  static LONGEST_GAP = 200; // Characters between two parts of a signature.
  // The lower the number, the more a message says about what went wrong.
  static KINDS = { fault: 1, logged: 2, unlabelled: 3, crash: 4, warning: 5, partOfOne: 6 };

  constructor(query) {
    // A signature has CUDA's error in its later wording, whichever way it was posted.
    const plain = query.replace(PastedLog.COLOUR, "").replace(/cuda runtime error/gi, "CUDA error");
    this.lines = plain.split(PastedLog.LINE_START).filter((line) => /[\p{L}\d]/u.test(line));
    this.text = " ";
    this.ends = this.lines.map((line) => (this.text += Signature.tokens(line).slice(1)).length - 1);
    this.lastCause = this.lines.findLastIndex((line) => /Caused by:|\[cause\]:/.test(line));
    const message = plain.replace(Signature.EXCEPTION, "");
    this.message = Signature.isTelling(message) ? Signature.tokens(message) : null;
    this.mainLine = this.lines.findIndex(
      (text, line) =>
        PastedLog.MESSAGE.test(text) &&
        !PastedLog.WRAPPER.test(text) &&
        !Signature.AFTERMATH.test(text) &&
        !this.wasCaught(line),
    );
    this.mainError = this.mainLine < 0 ? undefined : this.firstSentenceAt(this.mainLine);
    this.mainWords = Signature.wordsOf(this.mainError?.replace(Signature.EXCEPTION, "") ?? "");
  }

  // Orders matches with the most telling first, and anything before no match.
  static compare(a, b) {
    return a && b ? a.kind - b.kind || a.line - b.line || b.likeness - a.likeness : !a - !b;
  }

  // The kind, line and length of the best match among these signatures, if there is one.
  bestOf(signatures) {
    const matches = signatures.map((signature) => this.match(signature)).filter(Boolean);
    return matches.sort((a, b) => PastedLog.compare(a, b) || b.length - a.length)[0];
  }

  match(signature) {
    const start = this.find(signature.parts);
    if (start < 0) {
      const isPart = this.message && signature.whole.includes(this.message);
      const part = { kind: PastedLog.KINDS.partOfOne, line: 0, likeness: 1 };
      return this.likeMatch(signature) || (isPart && { ...part, length: this.message.length });
    }
    const line = this.ends.findIndex((end) => end > start);
    return { kind: this.kindOf(signature, line), line, likeness: 1, length: signature.whole.length };
  }

  // The main error may be worded as in no thread. A like one then beats the log's lesser errors.
  likeMatch({ words, whole }) {
    const shared = [...words].filter((word) => this.mainWords.has(word)).length;
    const likeness = shared / (words.size + this.mainWords.size - shared + 1);
    const { fault, logged } = PastedLog.KINDS;
    const kind = PastedLog.FAULT.test(this.lines[this.mainLine]) ? fault : logged;
    const match = { kind, line: this.mainLine, likeness, length: whole.length };
    return likeness >= PastedLog.LEAST_LIKENESS && match;
  }

  firstSentenceAt(line) {
    const message = this.lines[line].match(PastedLog.MESSAGE)[0].slice(0, PastedLog.LONGEST_GAP);
    return message.split(/(?<=.{30})(?:\. [A-Z]|\s{2})/)[0];
  }

  // Whether the program went on to another error, or blames a later one.
  wasCaught(line) {
    const [text, next = ""] = this.lines.slice(line, line + 2);
    const isHandled = next.includes("During handling");
    const isReplaced = isHandled || next.includes("The above exception");
    return (
      (isReplaced && PastedLog.SAYS_LITTLE.test(text)) ||
      (isHandled && PastedLog.LOOK_UP.test(text)) ||
      line < this.lastCause ||
      this.wasIgnored(line)
    );
  }

  // Whether the line ends a traceback that stands under "Exception ignored in".
  wasIgnored(line) {
    const last = this.lines.slice(0, line).findLast((text) => PastedLog.EXCEPTION_OR_IGNORED.test(text));
    return Boolean(last?.includes("Exception ignored in"));
  }

  // Where the parts first stand in their order and close together, or -1.
  find([first, ...others]) {
    let start = first ? this.text.indexOf(first) : -1;
    for (; start >= 0; start = this.text.indexOf(first, start + 1)) {
      let end = start + first.length - 1;
      const followsClosely = (part) => {
        const gap = this.text.substr(end, PastedLog.LONGEST_GAP + part.length).indexOf(part);
        end += gap + part.length - 1;
        return gap >= 0;
      };
      if (others.every(followsClosely)) break;
    }
    return start;
  }

  kindOf(signature, line) {
    const { fault, logged, unlabelled, crash, warning } = PastedLog.KINDS;
    if (signature.isWarning) return warning;
    if (signature.isAftermath) return crash;
    const isCause = this.lastCause >= 0 && line === this.lastCause + 1;
    if (isCause || PastedLog.FAULT.test(this.lines[line])) return this.wasCaught(line) ? logged : fault;
    if (signature.isCrash || PastedLog.POINTS_ELSEWHERE.test(this.lines[line])) return crash;
    // Without the label that they had in their thread, the same words may be a mere status line.
    return signature.isLabelled && !/error|exception/i.test(this.lines[line]) ? unlabelled : logged;
  }
}
