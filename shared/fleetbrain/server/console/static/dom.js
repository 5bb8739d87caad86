// Builds elements. Children become text nodes and never markup, which is why no view has to escape anything.

const SVG = "http://www.w3.org/2000/svg";
const SAFE_PROTOCOLS = ["http:", "https:", "mailto:"];

export const byId = (id) => document.getElementById(id);

/** `el("a.hit", {href}, "text", node, [more])`. Falsy children are left out, so `condition && child` works. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(withAttributes(node, attributes), children);
}

export const svg = (tag, attributes) => withAttributes(document.createElementNS(SVG, tag), attributes);

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/** A link that leaves the console, or its label and address as text if that is not http, https or mailto. */
export function outsideLink(address, ...label) {
  const url = URL.parse(address);
  if (!SAFE_PROTOCOLS.includes(url?.protocol)) {
    const text = el("span", {}, label);
    if (text.textContent !== address) text.append(el("span.quiet", {}, ` (${address})`));
    return text;
  }
  return el("a.outside", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, label);
}

export const section = (title, ...children) => el("section", {}, el("h2.eyebrow", {}, title), children);

export const empty = (title, advice) => el("div.empty", {}, el("strong", {}, title), el("p", {}, advice));

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.replace(/^on/, ""), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return node;
}
