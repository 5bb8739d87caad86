// A hit's passage as a line of prose, with the query's words marked. It is cut from the source, so it is not parsed.

import { el } from "./dom.js";

const WORD = /([\p{L}\p{N}]+)/u;
const UNMARKED = new Set("and are can does for from how not that the what when which who why with".split(" "));
const NOISE = [
  [/^ {0,3}(#{1,6} .*|```.*|[-|: ]{3,})$/gm, ""],
  [/^\s*(>\s*(\[!\w+\])?|[-*+] (\[[ x]\])?)/gm, ""],
  [/!?\[\[(?:[^\]|]*\|)?([^\]]*)\]\]/g, "$1"],
  [/!?\[([^\]]*)\]\([^)]*\)?/g, "$1"],
  [/^\| *| *\|$/gm, ""],
  [/ \| /g, " · "],
  [/\*\*|`|\[\[|\]\]/g, ""],
  [/(?<!\w)([_*])([^\s_*][^_*\n]*)\1(?!\w)/g, "$2"],
];

export function passage(hit, query = "") {
  const text = NOISE.reduce((text, [noise, kept]) => text.replace(noise, kept), hit.content).trim() || hit.content;
  const wanted = query
    .toLowerCase()
    .split(WORD)
    .filter((word, at) => at % 2 && word.length > 2 && !UNMARKED.has(word));
  const stems = wanted.map((word) => word.replace(/(?<=.{4})(ing|ies|ed|s|y)$/, ""));
  const isWanted = (word) => stems.some((stem) => word.toLowerCase().startsWith(stem));
  return text.split(WORD).map((piece) => (isWanted(piece) ? el("mark", {}, piece) : piece));
}
