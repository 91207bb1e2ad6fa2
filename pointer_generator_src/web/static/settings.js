// The length, and the model's other options. A request names only what its user has changed.
"use strict";

const settings = {
  model: null,
  advanced: {}, // the values that differ from the model's own

  chosen() {
    const length = byId("length").value;
    return { ...(length ? { [byId("unit").value]: Number(length) } : {}), ...this.advanced };
  },

  restore({ sentences, words, ...advanced }) {
    byId("unit").value = words ? "words" : "sentences";
    byId("length").value = words ?? sentences ?? "";
    this.advanced = advanced;
  },

  show(model) {
    this.model = model;
    const advanced = model.controls.filter(({ name }) => name !== "sentences" && name !== "words");
    const taken = ([name]) => advanced.some((each) => each.name === name); // the server may have another model now
    this.advanced = Object.fromEntries(Object.entries(this.advanced).filter(taken));
    byId("options").replaceChildren(...advanced.map((each) => this.control(each)));
    byId("advanced").hidden = !advanced.length;
    this.refresh();
  },

  // An empty field keeps the model's own value, which it shows in grey.
  control({ name, kind, label, help, low, high }) {
    const own = this.model.search[name];
    const input = Object.assign(element("input"), { id: name });
    if (kind === "bool") Object.assign(input, { type: "checkbox", checked: this.advanced[name] ?? own });
    else Object.assign(input, { type: "number", min: low, max: high ?? 1e9, placeholder: own, value: this.advanced[name] ?? "" });
    if (kind === "float") input.step = "any";
    input.addEventListener("input", () => {
      const isOwn = kind === "bool" ? input.checked === own : input.value === "";
      if (isOwn) delete this.advanced[name];
      else this.advanced[name] = kind === "bool" ? input.checked : Number(input.value);
    });
    input.addEventListener("invalid", () => (byId("advanced").open = true));
    const explanation = Object.assign(element("span", "quiet", help), { id: `${name}-help` });
    input.setAttribute("aria-describedby", explanation.id);
    return element("div", "option", element("label", "", label, input), explanation);
  },

  refresh() {
    const count = Object.keys(this.advanced).length;
    byId("changed").textContent = count ? ` (${count} changed)` : "";
    const unit = byId("unit").value;
    if (this.model) byId("length").max = this.model.controls.find(({ name }) => name === unit).high;
  },

  // The server's messages name an option as a flag or a key would.
  inPageTerms(message) {
    const compound = this.model?.controls.filter(({ name }) => name.includes("_")) ?? [];
    return compound.reduce(
      (text, { name, label }) => text.replaceAll(new RegExp(`(--)?${name.replaceAll("_", "[-_]")}`, "g"), `“${label}” (under Advanced)`),
      message,
    );
  },
};
