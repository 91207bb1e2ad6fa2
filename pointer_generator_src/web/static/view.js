// A source beside its summary. Text only ever enters the page as text nodes.
"use strict";

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// The server's offsets count Unicode characters, and JavaScript's count an emoji as two.
function slicer(text) {
  const characters = Array.from(text);
  return { length: characters.length, slice: (a, b) => characters.slice(a, b).join("") };
}

// The source, cut wherever anything starts or ends. Returns the box and its pieces.
function sourceView(text, result) {
  const source = slicer(text);
  const origins = result.words.filter((word) => word.source);
  const edges = [0, result.read, source.length, ...result.sentences, ...origins.map((w) => w.source)];
  const cuts = [...new Set(edges.flat())].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const node = element("span", "", source.slice(start, end));
    const within = ([from, to]) => from <= start && end <= to;
    node.classList.toggle("unread", start >= result.read);
    node.classList.toggle("chosen", result.sentences.some(within));
    node.classList.toggle("used", origins.some((word) => (word.copied ?? 1) > 0.5 && within(word.source)));
    return { node, within };
  });
  const box = element("div", "text source", ...pieces.map((piece) => piece.node));
  box.tabIndex = 0; // so that keys can scroll it
  return { box, pieces };
}

function summaryView(result, point) {
  const summary = slicer(result.summary);
  const box = element("div", "text summary");
  const words = [];
  let end = 0;
  for (const word of result.words) {
    const node = element("span", "word", summary.slice(...word.span));
    box.append(summary.slice(end, word.span[0]), node);
    end = word.span[1];
    const doubted = result.evidence.some((e) => !e.supported && e.span[0] <= word.span[0] && word.span[1] <= e.span[1]);
    node.classList.toggle("unsupported", doubted);
    node.style.setProperty("--copied", word.copied ?? 0);
    node.tabIndex = 0;
    for (const type of ["pointerenter", "focus"]) node.addEventListener(type, () => point(word, node));
    node.addEventListener("blur", () => point(null));
    node.addEventListener("pointerleave", () => {
      const focused = words.find((other) => other.node === document.activeElement);
      point(focused?.word, focused?.node);
    });
    words.push({ word, node });
  }
  box.addEventListener("keydown", (event) => {
    const right = getComputedStyle(box).direction === "rtl" ? -1 : 1;
    const step = { ArrowRight: right, ArrowLeft: -right }[event.key];
    if (step) words[words.findIndex(({ node }) => node === event.target) + step]?.node.focus();
  });
  if (!result.summary) box.append(element("span", "quiet", "The summary is empty."));
  return box;
}

function copyButton(box, text) {
  const button = element("button", "copy", "Copy");
  button.type = "button";
  button.disabled = !text;
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that another machine serves over plain HTTP.
      getSelection().selectAllChildren(box);
      button.textContent = "Selected: now copy it";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  return button;
}

function resultView(text, result, label = "") {
  const { box, pieces } = sourceView(text, result);
  const traced = result.words.some((word) => word.copied !== null);
  const hint = result.summary ? "Point at a word, tap it or tab to it to see where it came from." : "";
  const note = element("p", "note quiet", hint);
  note.setAttribute("aria-live", "polite");

  function point(word, node) {
    for (const other of summary.querySelectorAll(".lit")) other.classList.remove("lit");
    node?.classList.add("lit");
    const lit = pieces.filter((piece) => word?.source && piece.within(word.source));
    for (const piece of pieces) piece.node.classList.toggle("lit", lit.includes(piece));
    if (!word) note.textContent = hint;
    else if (word.copied === null) note.textContent = `“${word.text}” is ${word.source ? "lit in" : "not in"} the source.`;
    else if (!word.source) note.textContent = `“${word.text}” was generated, not copied.`;
    else note.textContent = `“${word.text}” was ${Math.round(100 * word.copied)}% copied.`;
    // Only the box scrolls: if the page did, the word would slip from under the pointer.
    const top = lit[0]?.node.offsetTop;
    if (top < box.scrollTop || top > box.scrollTop + box.clientHeight - 40) {
      box.scrollTop = top - box.clientHeight / 2;
    }
  }

  function pane(title, aside, content, ...below) {
    content.dir = "auto";
    content.setAttribute("role", "group");
    content.setAttribute("aria-label", title + label);
    const head = element("div", "head", element("h2", "", title + label), aside);
    return element("section", "pane", head, content, ...below);
  }

  const summary = summaryView(result, point);
  const legend = element("p", "legend quiet", "generated", element("span", "scale"), "copied");
  legend.hidden = !traced;
  let about = result.sentences.length ? `${counted(result.sentences.length, "sentence")} chosen` : "";
  if (result.truncated) about = `Only the first ${counted(result.read, "character")} were read`;
  const cautions = [...(result.cut ? ["the length limit cut the summary short"] : []), ...result.warnings];
  for (const { span } of result.evidence.filter((sentence) => !sentence.supported)) {
    cautions.push(`the source does not seem to support “${slicer(result.summary).slice(...span)}”, so check it`);
  }
  if (result.missing?.length) cautions.push(`the source lacks ${result.missing.join(", ")}`);
  const warnings = cautions.map((caution) => element("p", "note warning", `Note: ${caution}.`));
  return element(
    "article",
    "result",
    pane("Summary", copyButton(summary, result.summary), summary, ...warnings, note, legend),
    pane("Source", element("span", result.truncated ? "warning" : "quiet", about), box),
  );
}
