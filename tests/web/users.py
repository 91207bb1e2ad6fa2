"""Someone who uses the page with a mouse, with a phone, or with a keyboard alone."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

_DESKTOP = {"viewport": {"width": 1280, "height": 800}}
_PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
_TEXT_BEFORE = """(box, selector) => {
  const range = new Range();
  range.setStart(box, 0);
  range.setEndBefore(box.querySelector(selector));
  return range.toString();
}"""
# The distance from the lit word of the summary to a lit copy of its source that can be seen.
_DISTANCE = """() => {
  const isSeen = (node) => {
    const line = node.getClientRects()[0];
    const frame = node.closest(".source, .excerpt").getBoundingClientRect();
    return line && line.top >= Math.max(0, frame.top - 4)
      && line.bottom <= Math.min(innerHeight, frame.bottom + 4);
  };
  const top = (node) => node.getBoundingClientRect().top;
  const seen = [...document.querySelectorAll(".source .lit, .excerpt mark")].filter(isSeen);
  const word = document.querySelector(".summary .lit");
  return Math.min(...seen.map((node) => Math.abs(top(node) - top(word))));
}"""


class User:
    def __init__(self, browser, kind):
        self.kind, self.errors, self.urls = kind, [], []
        context = browser.new_context(
            permissions=["clipboard-read", "clipboard-write"],
            **(_PHONE if kind == "phone" else _DESKTOP),
        )
        self.page = context.new_page()
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda request: self.urls.append(request.url))
        self.page.set_default_timeout(20_000)

    def open(self, server):
        self.page.goto(server.url)
        expect(self.page.locator("#model")).to_contain_text("reads the")
        return self.page

    def _tab_to(self, target):
        expect(target).to_be_visible()
        comes_after = "node => node.compareDocumentPosition(document.activeElement)"
        for _ in range(200):
            position = target.evaluate(comes_after)
            if not position:
                return
            self.page.keyboard.press("Shift+Tab" if position & 4 else "Tab")  # 4: it follows
        raise AssertionError(f"Tab does not reach {target}")

    def press(self, target):
        """A locator, or a button's name."""
        if isinstance(target, str):
            target = self.page.get_by_role("button", name=target, exact=True)
        if self.kind == "keyboard":
            self._tab_to(target)
            self.page.keyboard.press("Space" if target.get_attribute("type") else "Enter")
        else:
            target.tap() if self.kind == "phone" else target.click()

    def write(self, label, text):
        field = self.page.get_by_label(label, exact=True)
        if self.kind == "keyboard":
            self._tab_to(field)
        field.fill(text)

    def summarize(self, text):
        self.write("Your text", text)
        self.press("Summarize")

    def add_files(self, paths):
        with self.page.expect_file_chooser() as chooser:
            self.press("Add files")
        chooser.value.set_files(paths)

    def card(self, name="Your text"):
        heading = self.page.get_by_role("heading", name=name, exact=True)
        return self.page.locator(".card").filter(has=heading)

    def wait_for_results(self, seconds=60):
        expect(self.page.locator("#cancel")).to_be_hidden(timeout=1000 * seconds)

    def point_at_each_word(self, card):
        """Yields each word's node, once it is pointed at."""
        if self.kind == "keyboard":
            self._tab_to(card.locator(".sentence").first)
        for word in card.locator(".word").all():
            if self.kind == "keyboard":
                self.page.keyboard.press("ArrowRight")
            else:
                word.tap() if self.kind == "phone" else word.hover()
            expect(word).to_have_class("word lit")
            yield word

    def check_sources(self, card, text, result):
        """Each word lights its sentence's evidence, and in view the place that Python means."""
        source = card.locator(".source")
        assert source.text_content() == text
        assert card.locator(".summary").text_content() == result["summary"]
        words = [word for word in result["words"] if any(map(str.isalnum, word["text"]))]
        assert any(word["source"] for word in words)
        for word, _ in zip(words, self.point_at_each_word(card), strict=True):
            own = next(e for e in result["evidence"] if word["span"][0] < e["span"][1])
            spans = sorted(each["span"] for each in own["sources"])
            lit = source.locator(".active").all_text_contents()
            assert "".join(lit) == "".join(text[start:end] for start, end in spans)
            if word["source"]:
                start, end = word["source"]
                assert "".join(source.locator(".lit").all_text_contents()) == text[start:end]
                assert source.evaluate(_TEXT_BEFORE, ".lit") == text[:start]
                assert self.page.evaluate(_DISTANCE) < (200 if self.kind == "phone" else 800)
        width = self.page.viewport_size["width"]
        assert self.page.evaluate("document.documentElement.scrollWidth") <= width

    def check_accessibility(self):
        for scheme in ("dark", "light"):
            self.page.emulate_media(color_scheme=scheme)
            found = Axe().run(self.page)
            assert not found.violations_count, found.generate_report()
