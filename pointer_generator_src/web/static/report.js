// The standalone page. It draws a few documents at a time, so that a long file opens at once.
{
  const AT_ONCE = 100;
  const entries = [...document.querySelectorAll('script[type="application/json"]')];
  const main = document.querySelector("main");
  const more = element("button", "", "Show more");
  let shown = 0;

  const showMore = () => {
    for (const entry of entries.slice(shown, shown + AT_ONCE)) {
      shown += 1;
      const label = entries.length > 1 ? ` ${shown}` : "";
      more.before(resultView(...JSON.parse(entry.textContent), label));
    }
    more.hidden = shown === entries.length;
    document.getElementById("total").textContent = more.hidden
      ? counted(shown, "document")
      : `${shown.toLocaleString("en")} of ${counted(entries.length, "document")}`;
  };
  more.addEventListener("click", showMore);
  main.append(more);
  showMore();
}
