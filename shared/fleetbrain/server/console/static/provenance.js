// Who wrote an entry, from where and when, and each version since.

import { el, outsideLink, section } from "./dom.js";
import { ago, moment } from "./format.js";
import { beside, href } from "./place.js";

export function provenance(entry) {
  const filter = (name) => entry[name] && el("a", { href: href({ [name]: entry[name] }) }, entry[name]);
  const agent = (name) => el("a", { href: href({ touched_by: name, show: "all" }) }, name);
  const properties = Object.entries(entry.metadata ?? {}).map(([name, value]) => [name, plain(value)]);
  return [
    section(
      "Provenance",
      facts([
        ["Author", agent(entry.agent_id)],
        ["Last writer", entry.version > 1 && agent(entry.updated_by)],
        ["Ship", entry.source_ship],
        ["Source", entry.source],
        ["Address", entry.source_url && outsideLink(entry.source_url, entry.source_url)],
        ["Collection", filter("collection")],
        ["Path", entry.id],
        ["Library", filter("library")],
        ["Subcategory", entry.subcategory],
        ["Lifecycle", entry.lifecycle],
        ["Created", moment(entry.created_at)],
        ["Updated", entry.updated_at !== entry.created_at && moment(entry.updated_at)],
        ["Review after", entry.review_after && moment(entry.review_after)],
        ["Expires", entry.expires_at && moment(entry.expires_at)],
        ["Id", el("code", {}, entry.entry_id)],
      ]),
    ),
    properties.some(([, value]) => value) && section("Properties", facts(properties)),
  ];
}

export function versions(entry, past, shown) {
  const line = ({ version, updated_at, agent_id, deleted }) => {
    const deed = deleted ? "Deleted" : version === 1 ? "Written" : "Changed";
    const words = [el("b", {}, `v${version}`), el("span", {}, `${deed} by ${agent_id}`), ago(updated_at)];
    const link = { href: beside({ entry, version }), "aria-current": version === shown };
    return el("li", {}, deleted ? el("div", {}, words) : el("a", link, words));
  };
  return el("ol.versions", {}, past.map(line));
}

function facts(pairs) {
  const stated = pairs.filter(([, value]) => value);
  return el(
    "dl",
    {},
    stated.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

function plain(value) {
  if (Array.isArray(value)) return value.map(plain).join(", ");
  return value && typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
}
