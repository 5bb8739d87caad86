// Elements from the tree that `console/text` returns. Only the kinds of node named here become elements.

import { el, outsideLink } from "./dom.js";

const PLAIN = new Set("p blockquote ul ol li thead tbody tr th td strong em s code br hr mark".split(" "));
const TASK = /^\[([ xX])\] /;
const CALLOUT = /^\[!([\w-]+)\][+-]? ?/;

/** `noteLink(node, label)` makes the link to another note. */
export function render(node, noteLink) {
  if (typeof node === "string") return node;
  const children = node.children.filter(Boolean).map((child) => render(child, noteLink));
  const element = build(node, children, noteLink);
  if (node.at !== undefined) element.dataset.at = node.at;
  return element;
}

function build(node, children, noteLink) {
  const { type, href, title, start, align } = node;
  if (type === "link" || type === "note") {
    const link = type === "link" ? outsideLink(href, children) : noteLink(node, children);
    return title ? el("span", {}, link, el("span.quiet", {}, ` (${title})`)) : link;
  }
  if (type === "passage") return el("span.passage", {}, children);
  if (type === "definition") return el("p.quiet", {}, children);
  if (type === "image") return el("span.image", { title: "Images are not loaded" }, children);
  if (type === "table") return el("div.table", { tabindex: 0 }, el("table", { dir: "auto" }, children));
  if (type === "pre") return el("pre", { tabindex: 0 }, el("code", {}, children));
  if (type === "plain") return el("pre.plain", {}, children);
  // One level down, since the entry's title is the page's only h1.
  if (/^h[1-6]$/.test(type)) return el(`h${Math.min(Number(type[1]) + 1, 6)}`, { dir: "auto" }, children);
  const element = el(
    PLAIN.has(type) ? type : "span",
    { start, "data-align": align, dir: ["p", "ul", "ol", "blockquote"].includes(type) && "auto" },
    children,
  );
  if (type === "li") markTask(element);
  if (type === "blockquote") markCallout(element);
  return element;
}

function markTask(item) {
  const [text, match] = opening(item, TASK);
  if (!match) return;
  item.classList.add("task");
  const done = match[1] !== " ";
  text.before(el("input", { type: "checkbox", disabled: true, checked: done, "aria-label": done ? "Done" : "To do" }));
}

function markCallout(quote) {
  const [text, match] = opening(quote, CALLOUT);
  if (!match) return;
  quote.classList.add("callout");
  text.before(el("span.eyebrow", {}, match[1]), " ");
}

/** Takes `pattern` off the start of an element's first text. */
function opening(element, pattern) {
  const text = element.firstChild?.nodeName === "P" ? element.firstChild.firstChild : element.firstChild;
  const match = text instanceof Text && text.data.match(pattern);
  if (match) text.deleteData(0, match[0].length);
  return [text, match];
}
