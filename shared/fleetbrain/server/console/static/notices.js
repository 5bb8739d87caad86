// What a reader should know before trusting an entry.

import { el } from "./dom.js";
import { ago, moment } from "./format.js";
import { beside } from "./place.js";

const link = (entry, label) => el("a", { href: beside({ entry }) }, label);
const note = (...words) => el("p.notice", {}, words);
const warning = (...words) => el("p.notice.warning", {}, words);

export function notices(entry, newest, { state, current, reports, origin }) {
  const isOld = entry.version < newest.version;
  const corrected = state === "corrected";
  const reported = ({ agent_id, outcome, note, at }) =>
    warning(`${agent_id} reported it ${outcome} `, ago(at), note ? [": ", el("q", { dir: "auto" }, note)] : ".");
  return [
    newest.deleted && warning(`This entry was deleted by ${newest.agent_id} `, ago(newest.updated_at), "."),
    isOld &&
      warning(
        `This is version ${entry.version} of ${newest.version}. `,
        !newest.deleted && !corrected && link(entry.entry_id, "Read the latest version"),
      ),
    corrected &&
      warning(
        "This entry was corrected, and is left out of search. ",
        current && link(current, "Read the current one"),
      ),
    !isOld && [
      state === "expired" && warning("This entry is left out of search: it expired on ", moment(entry.expires_at), "."),
      state === "stale" && warning("This entry was due for review on ", moment(entry.review_after), "."),
      state === "disputed" && reports.map(reported),
    ],
    entry.collection && note(synced(entry, origin ?? entry.id)),
    entry.supersedes && note("This corrects ", link(entry.supersedes, "an earlier entry"), "."),
    entry.answers?.map((question) => note("Stored to answer ", el("q", { dir: "auto" }, question))),
  ];
}

const synced = ({ collection, source }, origin) => [
  "Synced: to change it, change ",
  el("code", {}, origin),
  ` in ${collection} (${source}), and sync again.`,
];
