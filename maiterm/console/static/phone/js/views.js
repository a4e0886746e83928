// For each address: its template, and the rows that fill it.

import { get, getAll, getPages } from "./api.js";
import { device, mustInstallFirst } from "./device.js";
import { pushState } from "./push.js";

const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "narrow", numeric: "auto" });
const UNITS = Object.entries({ day: 86_400, hour: 3_600, minute: 60 });

const furtherPages = new Map();
let laneLabels;

function ago(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["second", Infinity];
  return RELATIVE.format(-Math.floor(seconds / size), unit);
}

function asCard(decision) {
  const { options = [], recommended } = decision.question ?? {};
  return {
    ...decision,
    age: ago(decision.at),
    lines: decision.script?.script.split(/(?<=\n)/).map((line) => ({ line })),
    options: options.map((option, index) => ({ option, index, recommended: index === recommended })),
  };
}

async function decisions(waiting) {
  const [cards, answers, push] = await Promise.all([waiting, getPages("decisions/answered/", 1), pushState()]);
  return {
    cards: cards.map(asCard),
    answers: answers.rows.map((answer) => ({ ...answer, age: ago(answer.answered_at) })),
    push,
  };
}

async function tabs() {
  const present = (await getAll("tabs/")).filter((tab) => tab.state !== "archived");
  const projects = Map.groupBy(present, (tab) => tab.project).values();
  return { projects: [...projects].map((rows) => ({ ...rows[0], rows })) };
}

/** The tab's own panel, or one of the longer lists that the panel points to. */
async function tasks(id, list) {
  const [tab, panel] = await Promise.all([get(`tabs/${id}/`), get(`tabs/${id}/panel/`)]);
  const url = panel.counts.find(({ key }) => key === list)?.url;
  const further = furtherPages.get(location.hash) ?? 0;
  const [peers, paged] = await Promise.all([
    getAll(`tabs/?project=${tab.project}`),
    url ? getPages(url, 1 + further) : getPages(panel.more, further),
  ]);
  laneLabels ??= (await get(`tasks/counts/?tab=${id}`)).lanes;
  const labels = Object.fromEntries([...laneLabels, ...panel.add_lanes].map(({ lane, label }) => [lane, label]));
  const groups = [...(url ? [] : panel.groups), { key: "paged", tasks: paged.rows }];
  return {
    here: tab,
    panel,
    controls: panel.controls,
    in_flight: !url,
    any: groups.some((group) => group.tasks.length),
    longer: paged.more,
    lists: panel.counts.filter(({ key, count }) => count || key === list).map((each) => ({ ...each, current: each.key === list })),
    streams: panel.workstreams.map((stream) => ({ stream })),
    starts: panel.add_lanes.map((each, index) => ({ ...each, first: index === 0 })),
    groups: groups.map((group) => ({ ...group, tasks: group.tasks.map((task) => asRow(task, tab, labels, peers)) })),
  };
}

function asRow(task, here, labels, peers) {
  const offered = peers.filter((peer) => peer.state !== "archived" || peer.id === task.tab);
  const lanes = Object.keys(labels).filter((lane) => lane === task.lane || task.moves.includes(lane));
  return {
    ...task,
    lane_label: labels[task.lane],
    start_on: task.tab ?? here.id,
    lanes: lanes.map((to) => ({ to, to_label: labels[to], current: to === task.lane })),
    peers: offered.map((peer) => ({ peer, current: peer.id === task.tab })),
    // A finished task stays with its tab when that is closed.
    absent_tab: Boolean(task.tab) && !offered.some((peer) => peer.id === task.tab),
  };
}

async function followUps(id, waiting) {
  const [tab, rows, cards] = await Promise.all([get(`tabs/${id}/`), getAll(`tabs/${id}/follow-ups/`), waiting]);
  return {
    here: tab,
    on_follow_ups: true,
    cards: cards.filter((card) => card.script?.tabs.includes(tab.id)).map(asCard),
    rows: rows.filter((row) => !row.approval).map((row) => ({ ...row, age: ago(row.created_at) })),
  };
}

async function thisDevice() {
  const destinations = await getAll("push/destinations/");
  const destination = destinations.find(({ token }) => token === device()?.id);
  const push = await pushState();
  const on = push.subscribed && Boolean(destination);
  return { device: device(), server: location.host, destination, push: { ...push, on, off: push.possible && !on }, mustInstallFirst };
}

export function currentView() {
  const [, section, id, part] = location.hash.match(/^#\/(tabs|device)(?:\/(\d+)(?:\/([\w-]+))?)?$/) ?? [];
  if (section === "device") return { section, name: "device", load: thisDevice };
  if (!section) return { section: "decisions", name: "decisions", load: decisions };
  if (!id) return { section, name: "tabs", load: tabs };
  if (part === "follow-ups") return { section, name: "follow-ups", load: (waiting) => followUps(id, waiting) };
  return { section, name: "tasks", load: () => tasks(id, part) };
}

export function showMore() {
  furtherPages.set(location.hash, (furtherPages.get(location.hash) ?? 0) + 1);
}
