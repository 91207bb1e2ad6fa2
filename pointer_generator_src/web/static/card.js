// One document on the page: its name, what is being done with it, and its result.
"use strict";

// What a card can be given, and what is kept of it over a reload:
//   name, and for a file its text, pages and warnings, or else its error
//   kind: "pasted", "file", or "own" for a user's own summary
//   asked: the request that `result` answers
class Card {
  constructor(data, onRemove) {
    this.data = data;
    this.work = null; // an AbortController, while it waits or runs
    this.badge = element("span", "badge");
    this.state = element("p", "state", element("span"), element("progress"));
    this.state.lastChild.setAttribute("aria-label", `Progress of ${data.name}`);
    this.draft = element("div", "draft");
    this.draft.dir = "auto";
    this.problem = element("p", "problem");
    this.problem.setAttribute("role", "alert");
    this.view = element("div");
    const remove = button("Remove", () => onRemove(this));
    remove.setAttribute("aria-label", `Remove ${data.name}`);
    const head = element("div", "head", element("h2", "", data.name), this.badge, remove);
    this.node = element("article", "card", head, this.state, this.draft, this.problem, this.view);
    this.settle(data.error);
    this.drawResult();
  }

  drawResult() {
    const { asked, result, name } = this.data;
    if (result) this.view.replaceChildren(resultView(asked.text, result, name));
  }

  // `done` of `planned` is how far it is, if that is known.
  showState(message, { done = 0, planned = 0, drafts = [] } = {}) {
    const [caption, bar] = this.state.children;
    caption.textContent = message;
    if (done) Object.assign(bar, { max: planned, value: done });
    else bar.removeAttribute("value");
    this.draft.replaceChildren(...drafts.filter(Boolean).map((text) => element("p", "", text)));
    this.problem.textContent = "";
    this.state.hidden = false;
  }

  follow(state) {
    const { ahead, done, planned, drafts } = state;
    let message = drafts.some(Boolean) ? "Writing; this draft may still change…" : "Reading the text…";
    if (planned) message = `${done} of ${counted(planned, "section")} summarized. The best sentences will be kept.`;
    if (ahead) message = `Waiting for the server: ${counted(ahead, "request")} ahead of yours.`;
    this.showState(message, state);
  }

  settle(problem = "") {
    this.work = null;
    this.state.hidden = true;
    this.draft.replaceChildren();
    this.problem.textContent = problem;
  }

  // With its warnings and pages, which the server no longer has.
  take(asked, result) {
    const { pages = [], warnings = [] } = this.data;
    for (const source of result.evidence.flatMap((each) => each.sources)) {
      source.page = pages.findLast(([offset]) => offset <= source.span[0])?.[1] ?? null;
    }
    Object.assign(this.data, { asked, hasFailed: false, result: { ...result, warnings: [...warnings, ...result.warnings] } });
    this.drawResult();
  }

  // Why its result is not the answer to the request `current`, if it is not.
  whyOld(current) {
    const { asked, result, hasFailed } = this.data;
    if (!result) return "";
    const differs = (key) => asked[key] !== current[key];
    if (differs("text")) return "the text has changed";
    if (differs("summary")) return "your summary has changed";
    if (Object.keys({ ...asked, ...current }).some(differs)) return "the settings have changed";
    return hasFailed ? "the last try did not finish" : "";
  }

  markAge(current) {
    const reason = this.whyOld(current);
    const isIdle = !this.data.result && !this.work && !this.problem.textContent;
    this.badge.textContent = reason ? `Old: ${reason}` : isIdle ? "Not done yet" : "";
    this.view.classList.toggle("old", Boolean(reason));
  }

  // For a download. Like the command, it gives a row to a file that it could not do.
  exported(current) {
    const { name, asked, result, error } = this.data;
    const none = { summary: "", truncated: false, read: 0, words: [], sentences: [], warnings: [], evidence: [] };
    if (!result) return { ...none, id: name, error: error ?? "it has not been summarized yet" };
    const reason = this.whyOld(current);
    const warnings = [...(reason ? [`this result is old, as ${reason}`] : []), ...result.warnings];
    return { ...withMainSources(result), id: name, document: asked.text, warnings };
  }
}
