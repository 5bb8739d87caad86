// A note among its neighbours: what leads to it, then the note, then where it leads.
// The notes are ordinary links that CSS lays out, so labels never collide. Only the edges are drawn.

import { el, fill, svg } from "./dom.js";
import { number } from "./format.js";

const FURTHER = 3; // notes shown beyond each neighbour
const STEM = 13; // pixels from a note's left side to the middle of its dot

/** `linkTo(note)` is a note's address. `most` bounds each side until the reader asks for the rest. */
export function picture(found, linkTo, { most, centreLink }) {
  const edges = [];
  const node = (note, kind, drawn = 0) => {
    const rest = found.onward?.[note.entry_id] - drawn;
    const label = [el("span", { dir: "auto" }, note.title), rest > 0 && el("small", {}, `+${number(rest)}`)];
    return el(`a.node.${kind}`, { href: linkTo(note), title: describe(note) }, label);
  };
  const centre = el("a.node.centre", { href: centreLink, title: found.title }, el("span", {}, found.title));

  const branch = (note, side) => {
    const beyond = side === "outgoing" ? further(found, note).map((each) => node(each, "far")) : [];
    const near = node(note, note.type, beyond.length);
    edges.push([centre, near, note.type]);
    for (const far of beyond) edges.push([near, far, "far"]);
    return el(
      "li",
      {},
      near,
      beyond.length &&
        el(
          "ul",
          {},
          beyond.map((far) => el("li", {}, far)),
        ),
    );
  };
  const side = (name, label, notes) => {
    const showAll = () => {
      const whole = picture(found, linkTo, { most: Infinity, centreLink });
      figure.replaceWith(whole);
      whole.querySelectorAll(`.${name} > li > .node`)[most].focus();
    };
    const rest = notes.length - most;
    return el(
      `ul.${name}`,
      { "aria-label": label },
      notes.slice(0, most).map((note) => branch(note, name)),
      rest > 0 && el("li", {}, el("button", { type: "button", onclick: showAll }, `${number(rest)} more`)),
    );
  };

  // Resemblance mostly runs both ways, and once is enough.
  const leadsTo = new Set(found.outgoing.map((note) => note.entry_id));
  const incoming = found.incoming.filter((note) => note.type === "explicit" || !leadsTo.has(note.entry_id));
  const sides = [side("incoming", "Leads here", incoming), centre, side("outgoing", "Leads to", found.outgoing)];
  const lines = svg("svg", { "aria-hidden": true });
  const canvas = el(`div.canvas${edges.some(([, , kind]) => kind === "far") ? ".deep" : ""}`, {}, lines, sides);
  const figure = el(
    "figure.picture",
    {},
    canvas,
    el("figcaption", {}, edges.length ? legend() : "Nothing links to or resembles this note."),
  );
  new ResizeObserver(() => draw(lines, edges)).observe(canvas);
  return figure;
}

function further({ paths }, { note_id }) {
  return Object.values(paths)
    .filter(({ path }) => path.length === 3 && path[1] === note_id)
    .slice(0, FURTHER);
}

const describe = (note) =>
  note.type === "semantic" ? `${note.title} (similarity ${note.weight.toFixed(2)})` : note.title;

const legend = () => [el("span.explicit", {}, "link"), el("span.semantic", {}, "similar in meaning")];

function draw(lines, edges) {
  const origin = lines.getBoundingClientRect();
  const box = (node) => {
    const { left, right, top, height } = node.getBoundingClientRect();
    return { left: left - origin.left, right: right - origin.left, y: top + height / 2 - origin.top };
  };
  // Last to first, so that where edges share a stem a link's solid line covers the dashed ones.
  fill(
    lines,
    edges.toReversed().map(([from, to, kind]) => svg("path", { class: kind, d: curve(box(from), box(to)) })),
  );
}

function curve(from, to) {
  const [west, east] = from.left < to.left ? [from, to] : [to, from];
  if (west.right < east.left) {
    const middle = (west.right + east.left) / 2;
    return `M${west.right},${west.y} C${middle},${west.y} ${middle},${east.y} ${east.left},${east.y}`;
  }
  const x = from.left + STEM; // Stacked, where there is no room for columns.
  return `M${to.left},${to.y} Q${x},${to.y} ${x},${to.y - Math.sign(to.y - from.y) * 14} V${from.y}`;
}
