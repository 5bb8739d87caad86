// Numbers and times, as people read them.

import { el } from "./dom.js";

const UNITS = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3_600, minute: 60 };
const relative = new Intl.RelativeTimeFormat("en");
const dates = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const date = (stamp) => dates.format(new Date(stamp));

export function ago(stamp) {
  const seconds = (Date.parse(stamp) - Date.now()) / 1000;
  const [unit, length] = Object.entries(UNITS).find(([, length]) => Math.abs(seconds) >= length) ?? [];
  const text = unit ? relative.format(Math.trunc(seconds / length), unit) : "just now";
  return el("time", { datetime: stamp, title: stamp }, text);
}

export const moment = (stamp) => el("time", { datetime: stamp }, `${date(stamp)}, ${stamp.slice(11, 16)} UTC`);

/** Who wrote an entry or a row of a list, and who has changed it since. */
export function byline({ agent_id, created_at, updated_by, updated_at, version, state }) {
  const deed = state === "deleted" ? "deleted" : "changed";
  const isChanged = version > 1 && (updated_at !== created_at || deed === "deleted");
  return [`${agent_id}, `, ago(created_at), isChanged && [` · ${deed} by ${updated_by}, `, ago(updated_at)]];
}
