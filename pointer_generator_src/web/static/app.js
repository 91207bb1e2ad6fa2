// The form around the view.
"use strict";

const EXAMPLE =
  "A spokesman for Veldmark declined to comment. Heavy rain has brought floods to Łęczyca, where " +
  "4,210 homes are under water. Last year a similar case in Tamsweg cost €38.5m.";
const FAMILIES = { transformer: "Transformer", lstm: "LSTM", rewriter: "LSTM" };

const byId = (id) => document.getElementById(id);
const text = byId("text");
let model = null;
let busy = false;

function say(message, isError = false) {
  byId("status").textContent = isError ? "" : message;
  byId("error").textContent = isError ? message : "";
}

async function call(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("The server does not answer. Check that pgsum serve is still running.");
  }
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  throw new Error(`That did not work: ${body.detail ?? `the server answered ${response.status}`}.`);
}

function characterCount() {
  return text.value.length - (text.value.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);
}

function refresh() {
  const count = characterCount();
  const over = model !== null && count > model.limits.characters;
  const limit = model ? `${count.toLocaleString("en")} of ` : "";
  byId("count").textContent =
    limit + counted(model?.limits.characters ?? count, "character") + (over ? ": too long" : "");
  byId("count").className = over ? "warning" : "quiet";
  // A disabled button would drop the keyboard's focus.
  byId("go").setAttribute("aria-disabled", busy || over);
  byId("go").textContent = busy ? "Summarizing…" : "Summarize";
  byId("output").setAttribute("aria-busy", busy);
  return !over;
}

function describe() {
  const compact = new Intl.NumberFormat("en", { notation: "compact" });
  const reads = model.reads_tokens
    ? `reads the first ${counted(model.reads_tokens, "token")}`
    : `reads the whole text, then ${model.search.rewrite ? "rewrites" : "copies"} its best sentences`;
  byId("model").textContent = [
    model.name,
    `${FAMILIES[model.architecture.split("_")[0]] ?? "baseline"}, ${compact.format(model.parameters)} parameters`,
    reads,
    `${model.precision} on ${model.device === "cpu" ? "the CPU" : "a GPU"}`,
  ].join(" · ");
  byId("main-options").replaceChildren(...model.controls.filter((o) => o.label).map(control));
  byId("more-options").replaceChildren(...model.controls.filter((o) => !o.label).map(control));
}

// An empty field keeps the model's own value, which it shows in grey.
function control({ name, kind, label, help, low, high }) {
  const input = element("input");
  input.id = input.dataset.option = name;
  const value = model.search[name];
  if (kind === "bool") Object.assign(input, { type: "checkbox", checked: value });
  else Object.assign(input, { type: "number", min: low, max: high ?? "", placeholder: label && !value ? "auto" : value });
  if (kind === "float") input.step = "any";
  const caption = label || name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  const parts = kind === "bool" ? [input, caption] : [caption, input];
  return Object.assign(element("label", kind === "bool" ? "check" : "field", ...parts), { title: help });
}

function chosenOptions() {
  const options = {};
  for (const input of document.querySelectorAll("[data-option]")) {
    if (input.type === "checkbox") options[input.dataset.option] = input.checked;
    else if (input.value !== "") options[input.dataset.option] = Number(input.value);
  }
  return options;
}

async function summarize() {
  if (busy || !byId("form").reportValidity()) return;
  if (!text.value.trim()) {
    say("There is no text yet. Paste some, or upload a file.", true);
    return text.focus();
  }
  busy = true;
  try {
    if (!model) await loadModel();
    if (!refresh()) throw new Error("The text is over the limit. Shorten it, or split it.");
    say("Summarizing…");
    const sent = text.value.toWellFormed();
    const result = await call("api/summarize", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ text: sent, ...chosenOptions() }),
    });
    byId("output").replaceChildren(resultView(sent, result));
    byId("output").scrollIntoView({ block: "nearest" });
    say("The summary is ready.");
  } catch (error) {
    say(error.message, true);
  } finally {
    busy = false;
    refresh();
  }
}

function fill(value) {
  text.value = value;
  say("");
  refresh();
}

function upload(file) {
  if (!file) return;
  if (model && file.size > 4 * model.limits.characters) {
    return say(`${file.name} is over the limit of ${counted(model.limits.characters, "character")}.`, true);
  }
  const reader = new FileReader(); // it reads UTF-8, and UTF-16 by its byte order mark
  reader.onerror = () => say(`${file.name} could not be read.`, true);
  reader.onload = () => {
    if (!reader.result.trim()) return say(`${file.name} is empty.`, true);
    if (!/[\0\ufffd]/.test(reader.result)) return fill(reader.result);
    say(`${file.name} has bytes that are not text, or garbled letters. Save it as UTF-8, or paste it.`, true);
  };
  reader.readAsText(file);
}

async function loadModel() {
  model = await call("api/model");
  describe();
  refresh();
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  summarize();
});
text.addEventListener("input", () => {
  say("");
  refresh();
});
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) summarize();
});
document.addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload(event.dataTransfer.files[0]);
});
byId("upload").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", (event) => {
  upload(event.target.files[0]);
  event.target.value = ""; // so that the same file can be chosen again
});
byId("example").addEventListener("click", () => {
  fill(EXAMPLE);
  summarize();
});
refresh();
loadModel().catch((error) => say(error.message, true));
