// Two people's changes to one text.

/** The text with both changes, or null if the stretches of lines that they changed overlap. */
export function merged(base, mine, theirs) {
  const lines = base.split("\n");
  const [first, second] = [mine, theirs]
    .map((text) => change(lines, text.split("\n")))
    .sort((a, b) => a.start - b.start);
  if (theirs === base || theirs === mine) return mine;
  if (first.end > second.start || first.start === second.start) return null;
  const between = lines.slice(first.end, second.start);
  return [lines.slice(0, first.start), first.lines, between, second.lines, lines.slice(second.end)].flat().join("\n");
}

/** One stretch of `old`, from its first changed line to its last, and the lines that replace it. */
function change(old, now) {
  const most = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === now[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  return { start: head, end: old.length - tail, lines: now.slice(head, now.length - tail) };
}
