// What lights up when a reader points at a summary, taps it, or reaches it by keyboard.
"use strict";

const HINT = "Point at a word, tap it or tab to it to see where it came from.";
const EXCERPT_REACH = 110; // characters on each side of a word

// Where the lit source is out of sight, this shows a part of it beside the word.
const excerpt = element("p", "excerpt");
excerpt.hidden = true;
excerpt.dir = "auto";
excerpt.setAttribute("aria-hidden", "true"); // the note under the summary says the same
document.body.append(excerpt);
let unlight = () => {};
document.addEventListener("keydown", (event) => event.key === "Escape" && unlight());

// The text before a place, the place and the text after it, within the sentence if there is one.
function around(source, place, sentence = [0, source.length]) {
  const [start, end] = place ?? [sentence[0], sentence[0]];
  const from = Math.max(sentence[0], start - EXCERPT_REACH);
  const to = Math.min(sentence[1], end + (place ? 1 : 2) * EXCERPT_REACH);
  const before = onOneLine(source.slice(from, start));
  const after = onOneLine(source.slice(end, to));
  return [
    from > sentence[0] ? before.replace(/^(\S{0,20} )?/, "…") : before,
    source.slice(start, end),
    to < sentence[1] ? after.replace(/( \S{0,20})?$/, "…") : after,
  ];
}

function showExcerpt(beside, summary, [before, word, after], page) {
  const caption = element("span", "quiet", page ? `Source, page ${page}: ` : "Source: ");
  excerpt.replaceChildren(caption, before, word && element("mark", "", word), after);
  excerpt.hidden = false;
  const { left, width } = summary.getBoundingClientRect();
  Object.assign(excerpt.style, { left: `${left + scrollX}px`, width: `${width}px` });
  const { top, bottom } = beside.getBoundingClientRect();
  const height = excerpt.offsetHeight + 8;
  const fitsBelow = bottom + height <= innerHeight || top < height;
  excerpt.style.top = `${scrollY + (fitsBelow ? bottom + 8 : top - height)}px`;
}

// Only the box scrolls: if the page did, the word would slip from under the pointer.
function scrollWithin(box, node) {
  const frame = box.getBoundingClientRect();
  const top = Math.max(frame.top, 0);
  const bottom = Math.min(frame.bottom, innerHeight);
  const line = node.getClientRects()[0];
  if (line.top < top || line.bottom > bottom) box.scrollTop += line.top - (2 * top + bottom) / 3;
  const moved = node.getClientRects()[0];
  return withinWindow(moved) && moved.top >= frame.top - 4 && moved.bottom <= frame.bottom + 4;
}

function describeSentence(number, { supported, sources }) {
  if (!sources.length) return `Nothing in the source stands behind sentence ${number}.`;
  const verdict = supported ? "rests on" : "is not supported; it is closest to";
  const page = sources[0].page ? ` (page ${sources[0].page})` : "";
  const others = sources.length > 1 ? `, and ${counted(sources.length - 1, "other")}` : "";
  return `Sentence ${number} ${verdict} “${onOneLine(sources[0].text).slice(0, 300)}”${page}${others}.`;
}

function describeWord(word, holder) {
  const quoted = `“${word.text}”`;
  if (!word.source) return `${quoted} ${word.copied === null ? "is not in the source" : "was generated, not copied"}.`;
  const page = holder?.page ? `, on page ${holder.page}` : "";
  if (word.copied !== null) return `${quoted} was ${Math.round(100 * word.copied)}% copied${page}.`;
  return `${quoted} is ${holder ? "in this sentence’s evidence" : "elsewhere in the source"}${page}.`;
}

// `targets` maps the node of each sentence and word to its `number`, `evidence` and any `word`.
function followPointing({ summary, targets, source, note }) {
  function light(node) {
    unlight();
    if (!targets.has(node)) return;
    const { number, evidence, word } = targets.get(node);
    const place = word?.source;
    const holder = place && evidence.sources.find(({ span }) => contains(span, place));
    const shown = place ? holder : evidence.sources[0];
    const placed = place ? source.nodesIn(place) : [];
    const classes = [
      ["lit", word ? [node, ...placed] : []],
      ["active", [node.closest(".sentence"), ...evidence.sources.flatMap(({ span }) => source.nodesIn(span))]],
    ];
    const toggle = (isOn) => classes.forEach(([name, nodes]) => nodes.forEach((each) => each.classList.toggle(name, isOn)));
    toggle(true);
    note.textContent = word ? describeWord(word, holder) : describeSentence(number, evidence);
    unlight = () => {
      toggle(false);
      note.textContent = HINT;
      excerpt.hidden = true;
      unlight = () => {};
    };

    const first = placed[0] ?? (shown && source.nodesIn(shown.span)[0]);
    if (!first) return;
    const isSeen = scrollWithin(source.box, first);
    const isStacked = source.box.getBoundingClientRect().top > summary.getBoundingClientRect().bottom;
    if (isStacked || !isSeen) showExcerpt(node, summary, around(source.text, place, shown?.span), shown?.page);
  }

  const targetOf = (event) => event.target.closest(".word, .sentence");
  const lightFocused = () => light(document.activeElement);
  summary.addEventListener("pointerover", (event) => light(targetOf(event) ?? document.activeElement));
  summary.addEventListener("pointerleave", (event) => event.pointerType === "touch" || lightFocused());
  summary.addEventListener("click", (event) => targetOf(event)?.focus({ preventScroll: true }));
  summary.addEventListener("focusin", () => {
    lightFocused();
    requestAnimationFrame(lightFocused); // once the browser has scrolled to it
  });
  summary.addEventListener("focusout", () => unlight());
  summary.addEventListener("keydown", (event) => {
    const right = getComputedStyle(summary).direction === "rtl" ? -1 : 1;
    const step = { ArrowRight: right, ArrowLeft: -right }[event.key];
    if (!step) return;
    const order = [...summary.querySelectorAll(".sentence, .word")];
    const rest = step > 0 ? order.slice(order.indexOf(event.target) + 1) : order.slice(0, order.indexOf(event.target)).reverse();
    rest.find((node) => node.matches(".word"))?.focus();
  });
}
