// The form, and the cards that it fills. They are summarized one at a time, from the top.
"use strict";

const PASTED = "Your text";
const text = byId("text");
let cards = [];
let turns = Promise.resolve(); // of the model
let readings = Promise.resolve(); // of files
const isKept = { form: true, cards: true };

function say(message, isError = false) {
  byId("status").textContent = isError ? "" : message;
  byId("error").textContent = isError ? message : "";
}

// What the form would ask for this card now.
function requestFor({ data }) {
  const source = data.text ?? text.value.toWellFormed();
  if (data.kind === "own") return { text: source, summary: byId("own").value.toWellFormed() };
  return { text: source, ...settings.chosen() };
}

const readFiles = () => cards.filter(({ data }) => data.kind === "file" && data.text !== undefined);
const isTooLong = () => slicer(text.value).length > (settings.model?.limits.characters ?? Infinity);

function refresh() {
  const words = text.value.match(/\S+/g)?.length ?? 0;
  const over = isTooLong() && `Over the limit of ${counted(settings.model.limits.characters, "character")}`;
  byId("count").textContent = over || (words ? counted(words, "word") : "");
  byId("count").className = over ? "warning" : "quiet";
  settings.refresh();
  for (const card of cards) card.markAge(requestFor(card));
  const isBusy = cards.some((card) => card.work);
  if (!isBusy && document.activeElement === byId("cancel")) byId("go").focus({ preventScroll: true });
  byId("cancel").hidden = !isBusy;
  byId("empty").hidden = cards.length > 0;
  byId("downloads").hidden = !cards.some((card) => card.data.result);
  const lost = !isKept.form ? "your text" : !isKept.cards ? "the files and results" : "";
  byId("kept").textContent = lost
    ? `The browser does not let this tab keep ${lost} over a reload.`
    : "This tab keeps your texts and results until you close it. The server keeps nothing.";
  byId("kept").className = lost ? "warning" : "";
}

function keepForm() {
  const form = { text: text.value, own: byId("own").value, settings: settings.chosen() };
  isKept.form = memory.keep("form", form);
  if (!isKept.form) { // what was typed comes first, as it may have no other copy
    memory.keep("cards", []);
    isKept.cards = false;
    isKept.form = memory.keep("form", form);
  }
  refresh();
}

// A file's text is stored once, and not again in its request.
function keepCards() {
  const lean = ({ data }) => (data.asked && data.text ? { ...data, asked: { ...data.asked, text: undefined } } : data);
  isKept.cards = memory.keep("cards", cards.map(lean));
  const chosen = byId("against").value;
  byId("against").replaceChildren(...[PASTED, ...readFiles().map(({ data }) => data.name)].map((name) => new Option(name, name)));
  byId("against").value = chosen;
  byId("against").selectedIndex = Math.max(0, byId("against").selectedIndex);
  refresh();
}

function restore() {
  const form = memory.recall("form");
  if (form) {
    text.value = form.text;
    byId("own").value = form.own;
    byId("checking").open = Boolean(form.own);
    settings.restore(form.settings);
  }
  for (const data of memory.recall("cards") ?? []) {
    if (data.asked) data.asked.text ??= data.text;
    if (data.kind === "file" && data.text === undefined) data.error ??= "The reload stopped its upload. Add it again.";
    addCard(data);
  }
  keepCards();
}

function addCard(data, index = cards.length) {
  const card = new Card(data, (own) => {
    removeCard(own);
    keepCards();
    byId("go").focus({ preventScroll: true });
  });
  byId("cards").insertBefore(card.node, cards[index]?.node ?? null);
  cards.splice(index, 0, card);
  return card;
}

function removeCard(card) {
  card.work?.abort();
  card.node.remove();
  cards = cards.filter((other) => other !== card);
}

// Runs `job` after `queue`, unless the card's work is cancelled or replaced first. Returns the new queue.
function enqueue(queue, card, message, job) {
  card.work?.abort();
  const work = (card.work = new AbortController());
  card.showState(message);
  return queue.then(async () => {
    if (work.signal.aborted) return;
    let problem = "";
    try {
      await job(work.signal);
    } catch (error) {
      problem = settings.inPageTerms(reasonOf(error));
    }
    if (work.signal.aborted) return;
    card.data.hasFailed = Boolean(problem);
    if (card.data.kind === "file" && card.data.text === undefined) card.data.error = problem;
    card.settle(problem);
    keepCards();
  });
}

function summarizeCard(card) {
  const request = requestFor(card);
  const message = cards.some((other) => other !== card && other.work) ? "Waiting for your other documents…" : "Sending…";
  turns = enqueue(turns, card, message, async (signal) => {
    card.take(request, await fetchResult(request, (state) => card.follow(state), signal));
    say(`${card.data.name}: the result is ready.`);
  });
}

function begin(chosen) {
  say("Working…");
  chosen.forEach(summarizeCard);
  keepCards();
  reveal(chosen[0]);
}

function reveal(card) {
  if (!withinWindow(card.node.firstChild.getBoundingClientRect()) || card.node.getBoundingClientRect().top > 0.7 * innerHeight) {
    byId("actions").scrollIntoView({ block: "start" }); // Cancel stays in view
    card.node.firstChild.scrollIntoView({ block: "nearest" });
  }
}

function refuse(message, field) {
  say(message, true);
  field.focus();
}

// The pasted text, and the files whose results are missing or old; or all again, if none is.
function summarize() {
  if (!byId("form").reportValidity()) return;
  if (isTooLong()) return refuse("The text is over the limit. Shorten it, or split it.", text);
  const hasText = Boolean(text.value.trim());
  if (!hasText && !readFiles().length) return refuse("There is no text yet. Paste some, or add a file.", text);
  const pasted = hasText && (cards.find(({ data }) => data.kind === "pasted") ?? addCard({ kind: "pasted", name: PASTED }, 0));
  const all = [...(pasted ? [pasted] : []), ...readFiles()];
  const due = all.filter((card) => !card.data.result || card.whyOld(requestFor(card)));
  begin(due.length ? due : all);
}

function checkOwn() {
  const file = readFiles()[byId("against").selectedIndex - 1]?.data;
  if (!file && !text.value.trim()) return refuse("Paste the text that it summarizes, or choose a file that you have added.", text);
  if (!byId("own").value.trim()) return refuse("Paste the summary that you want to check.", byId("own"));
  const name = `Your summary of ${file?.name ?? "the text"}`;
  cards.filter(({ data }) => data.kind === "own" && data.name === name).forEach(removeCard);
  begin([addCard({ kind: "own", name, text: file?.text, pages: file?.pages }, 0)]);
}

// A table has a document in each row, and each gets a card.
function addFiles(files) {
  say("");
  const added = [...files].map((file) => {
    const card = addCard({ kind: "file", name: file.name });
    readings = enqueue(readings, card, "Reading the file…", async (signal) => {
      const limit = settings.model?.limits.file_bytes ?? Infinity;
      if (file.size > limit) throw new Refusal(`${file.name} is over the limit of ${limit / 2 ** 20} MiB; split it, or use pgsum summarize`);
      for (const { id, ...read } of await fetchDocuments(file, signal)) {
        const own = addCard({ kind: "file", name: id, ...read }, cards.indexOf(card));
        if (byId("form").checkValidity()) summarizeCard(own);
      }
      removeCard(card);
      keepCards();
    });
    return card;
  });
  keepCards();
  if (added.length) reveal(added[0]);
}

function cancel() {
  for (const card of cards.filter((each) => each.work)) {
    card.work.abort();
    if (card.data.kind === "file" && card.data.text === undefined) card.data.error = "Its upload was cancelled.";
    card.settle(card.data.error);
  }
  say("Cancelled.");
  keepCards();
}

function describe(model) {
  const isWhole = model.search.whole || model.reads_tokens === null;
  const reads = isWhole ? "reads the whole text" : `reads the first ${counted(model.reads_tokens, "token")}`;
  const size = new Intl.NumberFormat("en", { notation: "compact" }).format(model.parameters);
  const runs = `${size} parameters, ${model.precision} on ${model.device === "cpu" ? "the CPU" : "a GPU"}`;
  byId("model").textContent = [model.name, reads, model.parameters ? runs : "copies whole sentences"].join(" · ");
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  byId(id).addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) action();
  });
  byId(id).addEventListener("input", () => {
    say("");
    keepForm();
  });
}

onSubmit("form", summarize);
onSubmit("own-form", checkOwn);
byId("cancel").addEventListener("click", cancel);
byId("upload").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", (event) => {
  addFiles(event.target.files);
  event.target.value = ""; // so that the same file can be chosen again
});
document.addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  addFiles(event.dataTransfer.files);
});
byId("example").addEventListener("click", async () => {
  try {
    const example = await (await call("../static/example.txt")).text();
    begin([addCard({ kind: "file", name: "An example", text: example })]);
    byId("cancel").focus({ preventScroll: true });
  } catch (error) {
    say(reasonOf(error), true);
  }
});
for (const each of document.querySelectorAll("[data-kind]")) {
  each.addEventListener("click", () => {
    const results = cards.map((card) => card.exported(requestFor(card)));
    download(results, each.dataset.kind).catch((error) => say(reasonOf(error), true));
  });
}
byId("forget").addEventListener("click", () => {
  if (!confirm("Forget your texts and all results?")) return;
  [...cards].forEach(removeCard);
  text.value = byId("own").value = "";
  keepForm();
  keepCards();
});

restore();
fetchModel(() => (byId("model").textContent = "The server does not answer. Trying again…")).then((model) => {
  describe(model);
  settings.show(model);
  refresh();
});
