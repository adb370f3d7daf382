// The workbench's page. Users' text enters it only as text nodes.

/** @typedef {{ source: string, target: string, status: string }} Segment */
/** @typedef {{ name: string, languages: string[], directions: string[], segments: Segment[] }} Doc */
/** @typedef {[number, number][]} Link */
/** @typedef {{ percent: number, target: string, differences: { kind: string, text: string }[] }} Match */
/** @typedef {{ text: string, sides: string[], links: Link[], phrases: Link[], matches: Match[], terms: string[][] }} Help */

const MARK = /(<\/?[1-9]\d*\/?>)/;

/** @param {string} id */
const $ = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const [box, editor] = [$("target"), $("editor")];

let id = "";
/** @type {Doc} */
let doc = { name: "", languages: [], directions: [], segments: [] };
let position = -1;
/** @type {Help | null} */
let help = null;
let completion = "";
/** Whether the box has changes that the server has not been sent. */
let isEdited = false;
let draftTimer = 0;
/** Saves go one after another, so that an older draft never overtakes a confirmation. */
let saving = Promise.resolve();

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** Gives an element the language and the direction of one side. @param {HTMLElement} element @param {number} side */
const inSide = (element, side) => Object.assign(element, { lang: doc.languages[side], dir: doc.directions[side] });

/** @param {string} text */
const withTags = (text) => text.split(MARK).map((piece, at) => (at % 2 ? make("span", "tag", piece) : piece));

/** @param {string} className @param {() => unknown} action @param {(Node | string)[]} children */
const button = (className, action, ...children) => Object.assign(make("button", className, ...children), { onclick: action });

/** @param {string} message */
const tell = (message) => Object.assign($("notice"), { textContent: message, hidden: !message });

/** @param {string} path @param {string} method @param {object} [body] */
async function request(path, method = "GET", body) {
  const headers = { "x-tolmach": "1", "content-type": "application/json", authorization: `Bearer ${sessionStorage.getItem("key") ?? ""}` };
  const options = { method, headers, body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(`workbench/documents${path}`, options).catch(() => {
    throw new Error("The server cannot be reached. What you typed is still here, but is not saved.");
  });
  if (response.ok) return response;
  $("key-form").hidden = response.status !== 403;
  throw new Error((await response.json().catch(() => ({}))).error ?? response.statusText);
}

/** @param {string} path @param {string} [method] @param {object} [body] */
const ask = async (path, method, body) => (await request(path, method, body)).json();

async function showStart() {
  /** @type {{ pairs: { tags: string[], names: string[] }[], extensions: string[], documents: { id: number, name: string, languages: string[], segments: number, confirmed: number }[] }} */
  const { pairs, documents, extensions } = await ask("");
  $("pair").replaceChildren(...pairs.map(({ tags, names }) => new Option(names.join(" → "), tags.join(" "))));
  $("file").accept = extensions.map((own) => `.${own}`).join();
  $("documents").replaceChildren(...documents.map((own) => {
    const remove = async () => {
      if (confirm(`Remove ${own.name} and its translations for good?`)) await ask(`/${own.id}`, "DELETE").then(showStart);
    };
    const link = Object.assign(make("a", "", own.name), { href: `#${own.id}`, dir: "auto" });
    const done = `${own.languages.join(" → ")} · ${Math.min(own.confirmed, own.segments)} of ${own.segments}`;
    return make("li", "", link, make("span", "quiet", done), button("", remove, "Remove"));
  }));
}

/** @param {number} at */
function drawRow(at) {
  const [row, { target, status }] = [$("segments").children[at], doc.segments[at]];
  row.className = at === position ? `${status} active` : status;
  /** @type {HTMLElement} */ (row.children[3]).title = status;
  if (at !== position) row.children[2].replaceChildren(...withTags(target));
}

function drawProgress() {
  const all = doc.segments.filter((own) => own.status !== "locked");
  const done = all.filter((own) => own.status === "finished").length;
  Object.assign($("progress"), { max: all.length || 1, value: done });
  $("count").textContent = `${done} of ${all.length}`;
}

async function showDocument() {
  doc = await ask(`/${id}`);
  $("name").textContent = doc.name;
  $("languages").textContent = doc.languages.join(" → ");
  const rows = document.createDocumentFragment();
  doc.segments.forEach(({ source }, at) => {
    const sides = [inSide(make("div", "source", ...withTags(source)), 0), inSide(make("div", "target"), 1)];
    const row = rows.appendChild(make("li", "", make("span", "", `${at + 1}`), ...sides, make("span", "status")));
    row.onclick = () => (at === position || `${getSelection()}` ? null : go(at));
  });
  $("segments").replaceChildren(rows);
  doc.segments.forEach((_, at) => drawRow(at));
  drawProgress();
  [$("aligned-source"), $("aligned-target")].forEach(inSide);
  inSide($("alternatives"), 1);
}

async function route() {
  await saveDraft();
  document.body.append(editor);
  [id, position, editor.hidden] = [location.hash.slice(1).replace(/\D/g, ""), -1, true];
  $("start").hidden = $("desk").hidden = $("about").hidden = $("key-form").hidden = true;
  tell("");
  await (id ? showDocument() : showStart());
  $("start").hidden = Boolean(id);
  $("desk").hidden = $("about").hidden = !id;
  document.title = id ? `${doc.name} · Tolmach` : "Tolmach";
  if (id) await go(nextUnfinished() ?? doc.segments.findIndex((own) => own.status !== "locked"));
}

function nextUnfinished() {
  const order = doc.segments.map((_, step) => (position + 1 + step) % doc.segments.length);
  return order.find((at) => ["open", "draft"].includes(doc.segments[at].status));
}

/** @param {boolean} confirm */
function save(confirm) {
  const [at, segment, text] = [position, doc.segments[position], box.value];
  const [path, suggested] = [`/${id}/segments/${at}`, help?.text];
  const saved = saving.then(() => ask(path, "PUT", { text, confirm, suggested })).then(() => {
    if (doc.segments[at] !== segment) return;
    Object.assign(segment, { target: text, status: confirm ? "finished" : text.trim() ? "draft" : "open" });
    if (at === position && box.value === text) isEdited = false;
    drawRow(at);
    drawProgress();
    tell("");
  });
  saving = saved.catch(() => {});
  clearTimeout(draftTimer);
  return saved;
}

const saveDraft = () => (isEdited ? save(false) : saving);

/** @param {number} at */
async function go(at) {
  if (!doc.segments[at] || doc.segments[at].status === "locked") return;
  await saveDraft();
  const [before, row] = [position, $("segments").children[at]];
  [position, help, editor.hidden] = [at, null, false];
  row.children[2].replaceChildren(editor);
  [before, at].filter((own) => own >= 0).forEach(drawRow);
  box.value = doc.segments[at].target;
  drawCompletion("");
  box.focus({ preventScroll: true });
  row.scrollIntoView({ block: "center" });
  /** @type {Help} */
  const found = await ask(`/${id}/segments/${at}`);
  if (at !== position) return;
  help = found;
  drawHelp(found);
  if (!box.value && !isEdited) box.value = found.text;
  drawCompletion("");
}

/** A stretch of one side of the suggestion, cut into its linked words. @param {Help} own @param {number} side @param {number} start @param {number} end */
function words(own, side, start, end) {
  const cuts = [...new Set([start, end, ...own.links.flatMap((link) => link[side])])].filter((at) => start <= at && at <= end);
  return cuts.sort((a, b) => a - b).slice(1).map((to, index) => {
    const [from, word] = [cuts[index], make("span", "word", ...withTags(own.sides[side].slice(cuts[index], to)))];
    const links = own.links.flatMap((link, at) => (link[side][0] <= from && to <= link[side][1] ? [`link-${at}`] : []));
    word.classList.add(...links);
    /** @param {boolean} isOn */
    const light = (isOn) => links.forEach((name) => document.querySelectorAll(`.${name}`).forEach((other) => other.classList.toggle("linked", isOn)));
    return Object.assign(word, { onmouseenter: () => light(true), onmouseleave: () => light(false) });
  });
}

/** @param {Help} own */
function drawHelp(own) {
  $("aligned-source").replaceChildren(...words(own, 0, 0, own.sides[0].length));
  $("aligned-target").replaceChildren();
  let done = 0;
  for (const [index, [, [start, end]]] of [...own.phrases.entries()].sort((a, b) => a[1][1][0] - b[1][1][0])) {
    const phrase = make("span", "phrase", ...words(own, 1, Math.max(start, done), end));
    phrase.onclick = () => showAlternatives(index, phrase);
    $("aligned-target").append(...words(own, 1, done, start), phrase);
    done = end;
  }
  $("aligned-target").append(...words(own, 1, done, own.sides[1].length));
  $("alternatives").replaceChildren();
  $("matches").replaceChildren(...own.matches.map(({ percent, target, differences }) => {
    const changes = differences.map(({ kind, text }) => make({ removed: "del", added: "ins" }[kind] ?? "span", "", text));
    return button("card", () => type(target), make("b", "", `${percent}%`), inSide(make("p", "quiet", ...changes), 0), inSide(make("p", "", target), 1));
  }));
  $("terms").replaceChildren(...own.terms.map(([source, target]) => button("", () => insert(target), make("bdi", "quiet", source), " → ", make("bdi", "", target))));
}

/** @param {number} index @param {HTMLElement} phrase */
async function showAlternatives(index, phrase) {
  const shown = help;
  document.querySelectorAll(".phrase").forEach((other) => other.classList.toggle("chosen", other === phrase));
  /** @type {string[][]} */
  const found = await ask(`/${id}/segments/${position}/phrases/${index}`);
  if (!shown || shown !== help) return;
  const old = shown.sides[1].slice(...shown.phrases[index][1]);
  /** Earlier edits stay, and only this phrase changes. @param {string} text @param {string} whole */
  const choose = (text, whole) => {
    const parts = box.value.split(old);
    return box.value === shown.text || !box.value ? type(whole) : parts.length === 2 ? type(parts.join(text)) : insert(text);
  };
  const choices = found.map(([text, whole]) => button("", () => choose(text, whole), text));
  $("alternatives").replaceChildren(...(choices.length ? choices : [make("span", "quiet", "No other translation.")]));
  choices[0]?.focus();
}

/** Through the browser's own command, so that it can be undone. @param {string} text */
function insert(text) {
  box.focus();
  document.execCommand("insertText", false, text);
}

/** @param {string} text */
function type(text) {
  box.select();
  insert(text);
}

/** @param {string} rest */
function drawCompletion(rest) {
  completion = rest;
  $("ghost").replaceChildren(box.value, make("span", "", rest || "\u200b"));
}

box.oninput = async () => {
  if (box.value.includes("\n")) box.value = box.value.replaceAll("\n", " ");
  const [text, at] = [box.value, position];
  isEdited = true;
  clearTimeout(draftTimer);
  draftTimer = setTimeout(saveDraft, 1500);
  drawCompletion("");
  if (box.selectionStart !== text.length) return;
  const rest = await ask(`/${id}/segments/${at}/completion`, "POST", { text });
  if (at === position && text === box.value) drawCompletion(rest);
};

/** @param {number} step */
function move(step) {
  let at = position + step;
  while (doc.segments[at]?.status === "locked") at += step;
  return go(at);
}

function nextPhrase() {
  const all = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".phrase")]);
  all[(all.findIndex((own) => own.classList.contains("chosen")) + 1) % all.length]?.click();
}

function lookUp() {
  $("words").value = `${getSelection()}`.trim() || $("words").value;
  $("words").focus();
  return search();
}

async function search() {
  /** @type {{ source: string[], target: string[] }[]} */
  const found = await ask(`/${id}/concordance`, "POST", { text: $("words").value });
  /** @param {string[]} parts @param {number} side */
  const line = ([before, own, after], side) => inSide(make("p", side ? "" : "quiet", before, make("mark", "", own), after), side);
  const cards = found.map(({ source, target }) => make("div", "card", ...[source, target].map(line)));
  $("occurrences").replaceChildren(...(cards.length || !$("words").value ? cards : [make("p", "quiet", "Not in the memory.")]));
}

/** By the place of the key, so that they work with any layout. @type {Record<string, () => unknown>} */
const WITH_ALT = {
  ArrowUp: () => move(-1),
  ArrowDown: () => move(1),
  KeyM: () => help && type(help.text),
  KeyS: () => type(doc.segments[position].source),
  KeyT: () => insert(doc.segments[position].source.split(MARK).find((own, at) => at % 2 && !box.value.includes(own)) ?? ""),
  KeyA: nextPhrase,
  KeyK: lookUp,
  ...Object.fromEntries([0, 1, 2, 3].map((at) => [`Digit${at + 1}`, () => help?.matches[at] && type(help.matches[at].target)])),
};

/** @param {KeyboardEvent} event @returns {(() => unknown) | undefined} */
function actionOf(event) {
  const isAtEnd = completion && box.selectionStart === box.value.length;
  if (event.altKey && !event.ctrlKey) return WITH_ALT[event.code];
  if (event.key === "Escape") return () => (box.focus(), drawCompletion(""));
  if (event.target !== box) return;
  if (event.key === "Enter" && event.shiftKey) return () => isAtEnd && insert(completion);
  if (event.key === "Enter") return () => save(true).then(() => go(nextUnfinished() ?? position));
  if (event.key === "Tab" && !event.shiftKey && isAtEnd) return () => insert(completion.match(/^\s*\S*/)?.[0] ?? "");
}

document.onkeydown = (event) => {
  const action = position < 0 || event.isComposing ? undefined : actionOf(event);
  if (action) event.preventDefault();
  action?.();
};

/** @param {string} path @param {string} name */
async function download(path, name) {
  await saveDraft();
  const href = URL.createObjectURL(await (await request(`/${id}/${path}`)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

$("export").onclick = () => download("export", doc.name.replace(/(?=\.[^.]*$)/, `.${doc.languages[1]}`));
$("export-tmx").onclick = () => download("tmx", doc.name.replace(/\.[^.]*$/, ".tmx"));
$("search").onsubmit = (event) => (event.preventDefault(), search());
$("key-form").onsubmit = (event) => (event.preventDefault(), sessionStorage.setItem("key", $("key").value), route());
$("file").onchange = async () => {
  const [file, [from, to]] = [$("file").files?.[0], $("pair").value.split(" ")];
  if (file) location.hash = (await ask(`?${new URLSearchParams({ name: file.name, from, to })}`, "POST", file).finally(() => ($("file").value = ""))).id;
};
window.onhashchange = route;
window.onbeforeunload = (event) => (isEdited ? event.preventDefault() : undefined);
window.onunhandledrejection = (event) => tell(event.reason.message);
route();
