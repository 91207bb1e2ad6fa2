// The standalone page: an index, a search, and every document.
"use strict";

{
  const DRAWING_MILLISECONDS = 40; // at a stretch, so that a long report can be used at once
  const SNIPPET_REACH = 40;
  const stored = [...document.querySelectorAll('script[type="application/json"]')];
  const entries = [];
  const folded = (text) => onOneLine(text).toLowerCase();

  function draw(script, number) {
    const [text, result] = JSON.parse(script.textContent);
    const name = /^\d*$/.test(result.id ?? "") ? `Document ${result.id ?? number}` : result.id;
    const title = element("h2", "", name);
    const body = result.error ? element("p", "problem", `Not read: ${result.error}`) : resultView(text, result, name);
    const back = Object.assign(element("a", "quiet to-index", "Index"), { href: "#search", hidden: stored.length < 2 });
    const card = element("article", "card", element("div", "head", title, back), body);
    card.id = `document-${number}`;
    byId("cards").append(card);

    const link = Object.assign(element("a", "", name), { href: `#${card.id}` });
    const needsCheck = result.evidence.some((each) => !each.supported);
    const flag = element("span", "warning", result.error ? " not read" : needsCheck ? " has a sentence to check" : "");
    const snippet = element("span", "snippet quiet");
    const item = byId("index").appendChild(element("li", "", link, flag, snippet));
    item.value = number;
    return { card, item, snippet, texts: [name, result.summary, text] };
  }

  function filter(entry, wanted) {
    const found = wanted && entry.texts.map(onOneLine).find((text) => text.toLowerCase().includes(wanted));
    entry.card.hidden = entry.item.hidden = Boolean(wanted) && !found;
    const at = found ? found.toLowerCase().indexOf(wanted) : 0;
    const context = found && found.slice(Math.max(0, at - SNIPPET_REACH), at + wanted.length + SNIPPET_REACH);
    entry.snippet.textContent = found && found !== entry.texts[0] ? `…${context}…` : "";
  }

  function count() {
    const shown = entries.filter((entry) => !entry.card.hidden).length;
    const all = counted(stored.length, "document");
    byId("total").textContent = shown === stored.length ? all : `${shown.toLocaleString("en")} of ${all}`;
  }

  const wanted = () => folded(byId("search").value).trim();

  function drawFor(milliseconds) {
    const until = performance.now() + milliseconds;
    while (entries.length < stored.length && performance.now() < until) {
      entries.push(draw(stored[entries.length], entries.length + 1));
      filter(entries.at(-1), wanted());
    }
    count();
    if (entries.length < stored.length) setTimeout(drawFor, 0, DRAWING_MILLISECONDS);
  }

  byId("search").addEventListener("input", () => {
    entries.forEach((entry) => filter(entry, wanted()));
    count();
  });
  addEventListener("beforeprint", () => drawFor(Infinity));
  byId("contents").hidden = stored.length < 2;
  drawFor(10 * DRAWING_MILLISECONDS);
}
