// The selected part of a rendered post, turned back into the text that it was rendered from.

function fenceFor(text, least) {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

function written(node, range) {
  if (!range.intersectsNode(node)) return "";
  if (node.nodeType === Node.TEXT_NODE) {
    // The line ends between blocks are only the layout of the HTML.
    if (node.data === "\n" && !node.parentElement.closest("p, pre")) return "";
    const end = node === range.endContainer ? range.endOffset : undefined;
    return node.data.slice(node === range.startContainer ? range.startOffset : 0, end);
  }
  const text = [...node.childNodes].map((child) => written(child, range)).join("");
  if (!text.trim()) return text;
  switch (node.localName) {
    case "pre": {
      const fence = fenceFor(text, 3);
      const language = node.firstChild.className.replace("language-", "");
      const start = node.parentElement.localName === "li" ? "\n" : "";
      return `${start}${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}\n\n`;
    }
    case "code":
      return node.closest("pre") ? text : fenceFor(text, 1) + text + fenceFor(text, 1);
    case "a":
      return `[${text}](${node.href || node.title})`;
    case "s":
      return `~~${text}~~`;
    case "li": {
      const list = node.parentElement;
      const marker = list.localName === "ol" ? `${list.start + [...list.children].indexOf(node)}.` : "-";
      return `${marker} ${text.trim()}\n`;
    }
    case "td":
    case "th":
      return `${text} `;
    case "tr":
    case "ul":
    case "ol":
      return `${text}\n`;
    case "p":
      return `${text}${node.nextElementSibling?.localName === "pre" ? "\n" : "\n\n"}`;
    default:
      return text;
  }
}

export function selectedIn(prose) {
  const selection = getSelection();
  return selection.isCollapsed ? "" : written(prose, selection.getRangeAt(0)).trim();
}
