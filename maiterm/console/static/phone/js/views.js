// For each address: its template, and the rows that fill it.

import { defineDiff } from "../../console/js/diff.js";
import { Refused, get, getAll, getPages } from "./api.js";
import { device, mustInstallFirst } from "./device.js";
import { pushState } from "./push.js";
import { words } from "./render.js";

const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "narrow", numeric: "auto" });
const UNITS = Object.entries({ day: 86_400, hour: 3_600, minute: 60 });
const ACTIVITIES = ["working", "waiting", "stalled", "checking"];
const PRIORITIES = [0, 1, 2, 3, 4];

const furtherPages = new Map();
let laneLabels;

defineDiff(get);

function ago(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["second", Infinity];
  return RELATIVE.format(-Math.floor(seconds / size), unit);
}

const isOption = ({ style }) => style === "option" || style === "recommended";
const isKey = ({ name }) => name.startsWith("key_");

function asButton(action) {
  const { method, path, body, style } = action;
  const api = method && `${method} ${path}`;
  return { action: { ...action, api, body: JSON.stringify(body), recommended: style === "recommended", missing: !api } };
}

/** What the `actions` template draws. `elsewhere` names those that the row's own template has a place for. */
function actionsOf({ actions, unavailable }, elsewhere = []) {
  const own = actions.filter(({ name }) => !elsewhere.includes(name));
  const typed = own.find(({ asks, optional }) => asks && !optional) ?? own.findLast((each) => each.asks && !isOption(each));
  return {
    options: [...own, ...unavailable].filter(isOption).map(asButton),
    typed: typed && { ...asButton(typed).action, required: !typed.optional, tone: typed.style === "danger" ? "danger" : "primary" },
    keys: own.filter(isKey).map(asButton),
    buttons: own.filter((each) => each !== typed && !isOption(each) && !isKey(each)).map(asButton),
    reasons: [...new Set(unavailable.map(({ why }) => why))].map((reason) => ({ reason })),
  };
}

const verbsOf = (tab) => [actionsOf(tab, ["say"])];

function asCard(decision) {
  const relabelled = (action) => (decision.question && action.name === "dismiss" ? { ...action, label: words("handled") } : action);
  const lines = (text) => text.split(/(?<=\n)/).map((line) => ({ line }));
  return {
    ...decision,
    ...actionsOf({ ...decision, actions: decision.actions.map(relabelled) }),
    age: ago(decision.at),
    steerable: decision.tab && decision.actions.length > 0,
    report_link: decision.kind === "shift",
    diff_link: decision.review?.has_diff, // in place of the command that prints it
    parts: decision.parts.filter(({ style }) => !(decision.review && style === "command")).map((part) => ({ part, lines: part.style === "code" && lines(part.text) })),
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
  const [all, recipes] = await Promise.all([getAll("tabs/"), getAll("recipes/")]);
  const present = all.filter((tab) => tab.state !== "archived");
  const projects = Map.groupBy(present, (tab) => tab.project).values();
  // A tab in a project that the user has left has no page, and can only be closed.
  const asTab = (tab) => ({ ...tab, ...actionsOf(tab), left: tab.questions === null });
  return {
    projects: [...projects].map((rows) => ({ ...rows[0], rows: rows.map(asTab) })),
    recipes: recipes.map((recipe) => ({ ...recipe, ...actionsOf(recipe) })),
  };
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
  const histories = await openHistories();
  return {
    here: tab,
    verbs: verbsOf(tab),
    on_tasks: "page",
    panel,
    controls: panel.controls,
    in_flight: !url,
    any: groups.some((group) => group.tasks.length),
    longer: paged.more,
    lists: panel.counts.filter(({ key, count }) => count || key === list).map((each) => ({ ...each, current: each.key === list })),
    streams: panel.workstreams.map((stream) => ({ stream })),
    starts: panel.add_lanes.map((each, index) => ({ ...each, first: index === 0 })),
    groups: groups.map((group) => ({ ...group, tasks: group.tasks.map((task) => asRow(task, histories, labels, peers)) })),
  };
}

async function openHistories() {
  const ids = [...document.querySelectorAll("details[data-fetches][open]")].map(({ dataset }) => dataset.fetches);
  const pages = await Promise.allSettled(ids.map((id) => get(`tasks/${id}/history/`)));
  return Object.fromEntries(ids.map((id, index) => [id, pages[index].value?.results]));
}

function asRow(task, histories, labels, peers) {
  const offered = peers.filter((peer) => peer.state !== "archived" || peer.id === task.tab);
  const lanes = Object.keys(labels).filter((lane) => lane === task.lane || task.moves.includes(lane));
  return {
    ...task,
    lane_label: labels[task.lane],
    ...actionsOf(task, ["edit", "note", "advance", "back", "park", "unpark", "drop", "unassign"]),
    reasons: task.held ? [] : actionsOf(task).reasons,
    was: Object.fromEntries(["lane", "tab", "priority"].map((field) => [field, { [field]: task[field] }])),
    undo: !task.question && !task.held && task.lane,
    priorities: PRIORITIES.map((level) => ({ level, current: level === task.priority })),
    waits: task.blockers.map((blocker) => ({ blocker, ids: [blocker.id] })),
    history: histories[task.id]?.map((entry) => ({ entry, age: ago(entry.at), said: entry.words.map((line) => ({ line })) })),
    lanes: lanes.map((to) => ({ to, to_label: labels[to], current: to === task.lane })),
    peers: offered.map((peer) => ({ peer, current: peer.id === task.tab })),
    // A finished task stays with its tab when that is closed.
    absent_tab: Boolean(task.tab) && !offered.some((peer) => peer.id === task.tab),
  };
}

async function followUps(id, waiting) {
  const [tab, rows, triggers, cards] = await Promise.all([get(`tabs/${id}/`), getAll(`tabs/${id}/follow-ups/`), get(`tabs/${id}/triggers/`), waiting]);
  return {
    here: tab,
    verbs: verbsOf(tab),
    on_follow_ups: true,
    triggers,
    can_schedule: triggers.length > 0,
    cards: cards.filter((card) => card.script?.tabs.includes(tab.id)).map(asCard),
    rows: rows.map((row) => ({ ...row, ...actionsOf(row), age: ago(row.created_at) })),
  };
}

async function diff(id, waiting) {
  const [shown, cards] = await Promise.all([get(`tasks/${id}/`), waiting]);
  return { shown, cards: cards.filter((card) => card.review?.task === shown.id).map((card) => ({ ...asCard(card), diff_link: false })) };
}

/** What only the tab's host knows. If it will not say, the rest of the view still stands. */
const throughHost = (path) =>
  get(path).catch((error) => {
    if (error instanceof Refused && error.status !== 401) return { why_not: error.message };
    throw error;
  });

async function chat(id, waiting) {
  const [tab, cards] = await Promise.all([get(`tabs/${id}/`), waiting]);
  const named = (name) => tab.actions.filter((each) => each.name === name).map(asButton)[0]?.action;
  const watchable = named("say") && tab.runtime && tab.agent !== "exited";
  const [said, screen] = await Promise.all([throughHost(`tabs/${id}/conversation/`), watchable && throughHost(`tabs/${id}/screen/`)]);
  const unsaid = said.waiting ?? (await get(`tabs/${id}/say/`)).waiting;
  const asking = cards.filter((card) => card.tab === tab.id && card.kind === "permission");
  const keys = asking.length ? [] : (screen?.actions ?? []).map(asButton);
  return {
    ...said,
    here: tab,
    verbs: [actionsOf(tab, ["say", "interrupt"])],
    on_chat: "page",
    silent: said.turns?.length === 0 && !unsaid.length,
    unsaid: unsaid.map((message) => ({ ...message, ...actionsOf(message, ["dismiss"]) })),
    cards: asking.map(asCard),
    screen,
    keys,
    say: named("say"),
    interrupt: named("interrupt"),
    exited: tab.status === "exited",
  };
}

async function shift(id) {
  const [shown, report] = await Promise.all([get(`shifts/${id}/`), get(`shifts/${id}/report/`)]);
  const asLine = (line) => ({ ...line, ...actionsOf({ ...line, unavailable: [] }) });
  return {
    shift: shown,
    report,
    verbs: [actionsOf(shown)],
    sections: report.sections.map((section) => ({ ...section, lines: section.lines.map(asLine) })),
    legend: ACTIVITIES.map((activity) => ({ activity })),
    ticks: report.ticks.map((tick) => ({ tick })),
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
  const [, section, id, part] = location.hash.match(/^#\/(tabs|diff|shifts|device)(?:\/(\d+)(?:\/([\w-]+))?)?$/) ?? [];
  if (section === "device") return { section, name: "device", load: thisDevice };
  if (section === "shifts") return id ? { section, name: "shift", load: () => shift(id) } : { section, name: "shifts", load: () => getPages("shifts/", 1) };
  if (section === "diff") return { section: "decisions", name: "diff", load: (waiting) => diff(id, waiting) };
  if (!section) return { section: "decisions", name: "decisions", load: decisions, card: location.hash.match(/^#\/cards\/([\w-]+)$/)?.[1] };
  if (!id) return { section, name: "tabs", load: tabs };
  if (part === "chat") return { section, name: "chat", load: (waiting) => chat(id, waiting) };
  if (part === "follow-ups") return { section, name: "follow-ups", load: (waiting) => followUps(id, waiting) };
  return { section, name: "tasks", load: () => tasks(id, part) };
}

export function showMore() {
  furtherPages.set(location.hash, (furtherPages.get(location.hash) ?? 0) + 1);
}
