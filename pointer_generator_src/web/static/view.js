// A summary beside its source.
"use strict";

const MAIN_SCORE = 0.12;

// A trace lists every sentence that the model glanced at. A reader wants those that matter.
function withMainSources(result) {
  if (!result.missing) return result;
  const main = ({ words }, { span, sources }) => {
    const facts = words.filter((word) => word.source && contains(span, word.span) && /^[\p{Lu}\d]|\d/u.test(word.text));
    const suppliesFact = (source) => facts.some((word) => word.span[0] > span[0] && contains(source.span, word.source));
    return sources.filter((source, rank) => !rank || source.score >= MAIN_SCORE || suppliesFact(source));
  };
  return { ...result, evidence: result.evidence.map((each) => ({ ...each, sources: main(result, each) })) };
}

// The source, cut wherever anything starts or ends.
function sourceView(whole, result) {
  const text = slicer(whole);
  const origins = result.words.filter((word) => word.source);
  const cited = result.evidence.flatMap(({ sources }, index) => sources.map(({ span }) => ({ span, number: index + 1 })));
  const spans = [...result.sentences, ...cited.map((each) => each.span)];
  const edges = [0, result.read, text.length, ...spans, ...origins.map((word) => word.source)];
  const cuts = [...new Set(edges.flat())].sort((a, b) => a - b);
  const nodes = cuts.slice(1).map((end, index) => element("span", "", text.slice(cuts[index], end)));
  const indexOf = new Map(cuts.map((cut, index) => [cut, index]));
  const nodesIn = ([start, end]) => nodes.slice(indexOf.get(start), indexOf.get(end));
  const mark = (name, marked) => marked.flatMap(nodesIn).forEach((node) => node.classList.add(name));

  mark("unread", [[result.read, text.length]]);
  mark("cited", spans);
  mark("used", origins.filter((word) => word.copied > 0.5).map((word) => word.source));
  for (const { span, number } of cited) {
    const data = nodesIn(span).at(-1)?.dataset ?? {};
    data.numbers = data.numbers ? `${data.numbers},${number}` : number;
  }
  const box = element("div", "text source");
  nodes.forEach((node) => box.append(node));
  box.tabIndex = 0; // so that keys can scroll it
  return { box, text, nodesIn };
}

// Tab goes from sentence to sentence, and the arrow keys from word to word.
function summaryView(result) {
  const text = slicer(result.summary);
  const summary = element("div", "text summary");
  const targets = new Map();
  const words = result.words.filter((word) => /[\p{L}\p{N}]/u.test(word.text));
  let end = 0;
  const upTo = (offset) => text.slice(end, (end = Math.max(end, offset)));
  result.evidence.forEach((evidence, index) => {
    const sentence = element("span", evidence.supported ? "sentence" : "sentence unsupported");
    summary.append(upTo(evidence.span[0]), sentence);
    sentence.tabIndex = 0;
    sentence.dataset.numbers = index + 1;
    targets.set(sentence, { number: index + 1, evidence });
    for (const word of words.filter((each) => contains(evidence.span, each.span))) {
      sentence.append(upTo(word.span[0]));
      const node = sentence.appendChild(element("span", "word", upTo(word.span[1])));
      if (word.copied) node.style.setProperty("--copied", word.copied);
      node.tabIndex = -1;
      targets.set(node, { number: index + 1, evidence, word });
    }
    sentence.append(upTo(evidence.span[1]));
  });
  summary.append(upTo(text.length));
  if (!result.summary) summary.append(element("span", "quiet", "The summary is empty."));
  return { summary, targets };
}

function copyButton(box, text) {
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that another machine serves over plain HTTP.
      getSelection().selectAllChildren(box);
      copy.textContent = "Selected: now copy it";
    }
    setTimeout(() => (copy.textContent = "Copy"), 2000);
  });
  copy.disabled = !text;
  copy.setAttribute("aria-live", "polite");
  return copy;
}

function cautionsOf(result) {
  const cautions = [...(result.cut ? ["the length limit cut the summary short"] : []), ...result.warnings];
  result.evidence.forEach(({ supported }, index) => {
    if (!supported) cautions.push(`the source does not seem to support sentence ${index + 1}, so check it`);
  });
  if (result.missing?.length) cautions.push(`the source lacks ${result.missing.join(", ")}`);
  return cautions;
}

function resultView(text, given, name) {
  function pane(title, aside, content, ...below) {
    content.dir = "auto";
    content.setAttribute("role", "group");
    content.setAttribute("aria-label", `${title} of ${name}`);
    return element("div", "pane", element("div", "head", element("h3", "", title), aside), content, ...below);
  }

  const result = withMainSources(given);
  const source = sourceView(text, result);
  const { summary, targets } = summaryView(result);
  const note = element("p", "hint quiet", result.summary ? HINT : "");
  note.setAttribute("aria-live", "polite");
  followPointing({ summary, targets, source, note });

  const legend = element("p", "legend quiet", "generated", element("span", "scale"), "copied");
  legend.hidden = result.words.every((word) => word.copied === null);
  const cautions = cautionsOf(result).map((caution) => element("p", "note warning", `Note: ${caution}.`));
  const about = result.truncated
    ? element("span", "warning", `Only the first ${counted(result.read, "character")} were read`)
    : element("span", "quiet", result.summary ? "Numbers mark each sentence’s evidence" : "");
  return element(
    "div",
    "result",
    pane("Summary", copyButton(summary, result.summary), summary, ...cautions, legend, note),
    pane("Source", about, source.box),
  );
}
