// <task-diff data-task="42">, for the console and the phone. File names and lines only ever become text nodes.

const MARKS = { "+": "added", "-": "removed", "@": "remark", " ": "same" };
const FILES_AT_ONCE = 100;
const RETRY_MS = 10_000;

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

const chip = (text) => (text && text !== "folded" ? [make("span", "chip", text)] : []);

function lineOf([mark, before, after, words]) {
  const code = make("code", "", ...words.map(([colour, text]) => (colour ? make("span", `is-${colour}`, text) : text)));
  const line = make("div", `diff-line ${MARKS[mark]}`, make("span", "gutter"), code);
  Object.assign(line.firstChild.dataset, { before: before ?? "", after: after ?? "" }); // so that they are not copied
  return line;
}

function fileOf({ path, status, added, removed, folded, lines }) {
  const cut = path.lastIndexOf("/") + 1;
  const name = make("span", "path", make("span", "muted", path.slice(0, cut)), path.slice(cut));
  const counts = make("span", "counts", make("span", "plus", added ? `+${added}` : ""), make("span", "minus", removed ? `−${removed}` : ""));
  const file = make("details", "box diff-file", make("summary", "", name, ...chip(status), ...chip(folded), counts));
  function fill() {
    if (file.children.length > 1) return;
    const body = make("div", "diff-lines");
    for (const line of lines) body.append(lineOf(line));
    file.append(lines.length ? body : make("p", "fine no-lines", folded === "binary" ? "A binary file." : "No line changed."));
  }
  file.addEventListener("toggle", fill);
  if (!folded) fill();
  file.open = !folded;
  return file;
}

function listOf(files) {
  const [list, more] = [make("div", "stack"), make("button", "btn")];
  more.onclick = () => {
    list.append(...files.splice(0, FILES_AT_ONCE).map(fileOf));
    Object.assign(more, { hidden: !files.length, textContent: `Show more files (${files.length.toLocaleString("en")} left)` });
  };
  more.onclick();
  const fold = make("button", "btn small ghost end", "Fold all");
  fold.onclick = () => {
    for (const file of list.querySelectorAll("details[open]")) file.open = false;
  };
  return [...(list.children.length > 1 ? [make("div", "line", fold)] : []), list, more];
}

/** `get` takes a path under /api/v1/, and throws an error whose message is for the user. */
export function defineDiff(get) {
  class TaskDiff extends HTMLElement {
    async connectedCallback() {
      if (this.begun) return;
      this.begun = true;
      if (!this.children.length) this.append(make("p", "muted", "Reading the changes…"));
      try {
        const { files, remarks } = await get(`tasks/${this.dataset.task}/diff/?by_file=true`);
        const notes = remarks.map((remark) => make("p", "remark", remark));
        this.replaceChildren(...notes, ...(files.length ? listOf(files) : [make("p", "empty", "Nothing was changed.")]));
      } catch (error) {
        this.replaceChildren(make("p", "failure", error.message || "The server did not answer."));
        this.begun = false;
        if (!error.code || error.code === "host_away") setTimeout(() => this.isConnected && this.connectedCallback(), RETRY_MS);
      }
    }
  }
  customElements.define("task-diff", TaskDiff);
}
