// Talking to the server.
"use strict";

const NO_ANSWER = "The server does not answer. Check that pgsum serve is still running.";

class Refusal extends Error {}

async function call(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Refusal(body.detail ?? `the server answered ${response.status}`);
}

function post(path, body, signal) {
  return call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal });
}

const reasonOf = (error) => (error instanceof Refusal ? `That did not work: ${error.message}.` : NO_ANSWER);

// It tries until it has an answer.
async function fetchModel(onFailure) {
  for (let seconds = 0.5; ; seconds = Math.min(2 * seconds, 10)) {
    try {
      return await (await call("model", { signal: AbortSignal.timeout(10_000) })).json();
    } catch {
      onFailure();
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    }
  }
}

async function fetchDocuments(file, signal) {
  const headers = { "Content-Type": "application/octet-stream", "X-File-Name": encodeURIComponent(file.name.toWellFormed()) };
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Refusal(`${file.name} cannot be opened; if it is a folder, choose the files in it`);
  });
  return (await call("read", { method: "POST", headers, body: file, signal })).json();
}

// `onState` is told the place in the queue, the progress and the text so far.
async function fetchResult(request, onState, signal) {
  const reader = (await post("follow", request, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (pending + chunk.value).split("\n");
    pending = lines.pop();
    for (const state of lines.map((line) => JSON.parse(line))) {
      if (state.result) return state.result;
      if (state.detail) throw new Refusal(state.detail);
      onState(state);
    }
  }
  throw new Error("the answer broke off");
}

// `results` each have their `id` and `document`.
async function download(results, kind) {
  const needed = (result) => (kind === "html" ? result : { ...result, words: [], document: null });
  const content =
    kind === "jsonl"
      ? new Blob(results.map((result) => `${JSON.stringify(result)}\n`))
      : await (await post(`download/${kind}`, results.map(needed))).blob();
  const link = Object.assign(element("a"), { href: URL.createObjectURL(content), download: `summaries.${kind}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
