// Fixes to the theme: tables, scroll hints, drawers, focus, downloads and MathJax's settings.

// MathJax obeys a stored choice of its speech engine, which cannot load from disk.
localStorage.removeItem("MathJax-Menu-Settings");

// A drawer would stay open over the section that the reader has just chosen.
document.addEventListener("click", (event) => {
  const link = event.target.closest("dialog a[href]");
  if (!link) return;
  const drawer = link.closest("dialog");
  // On closing, the theme gives the focus back to its button, which may scroll the page.
  const section = document.getElementById(decodeURIComponent(link.hash.slice(1)));
  drawer.addEventListener("close", () => section?.scrollIntoView(), { once: true });
  drawer.close();
});

const MAX_SHORT_LENGTH = 13; // characters; a cell such as "98.7 ± 0.6" is never broken over two lines

// Numbers go to the right and words to the left, each column together with its heading.
function alignColumns(table) {
  const rows = [...table.querySelectorAll("tbody tr")];
  const headings = [...table.querySelectorAll("thead tr")];
  const columnCount = rows[0]?.querySelectorAll("td").length ?? 0;
  // Count from the right, since the labels on the left may span several rows.
  for (let column = -columnCount; column < 0; column++) {
    const getCell = (row) => [...row.cells].at(column);
    const texts = rows.map((row) => getCell(row)?.textContent.trim() ?? "");
    const numbers = texts.filter((text) => /\d/.test(text) && !/\p{L}{3}/u.test(text));
    const kind = 3 * numbers.length >= texts.length ? "number" : "words"; // some may be missing
    const unmerged = headings.filter((row) => !row.querySelector("[colspan]"));
    for (const row of [...unmerged, ...rows]) getCell(row)?.classList.add(kind);
  }
  for (const cell of table.querySelectorAll("tbody :is(th, td)")) {
    cell.classList.toggle("short", cell.textContent.trim().length <= MAX_SHORT_LENGTH);
  }
}

const SCROLL_CONTAINERS = "pre, .highlight, .math, mjx-container, .output, .pst-scrollable-table-container, textarea";
const BLOCKS = ".output, div.math, div[class*='highlight-'], .pst-scrollable-table-container";
const scrollHints = new Map(); // By the block that each precedes.

// Content that is clipped at the screen's edge can look complete, so a hint says that it is not.
function updateScrollHints() {
  const isClipped = (element) => element.scrollWidth > element.clientWidth + 1 && getComputedStyle(element).overflowX !== "visible";
  const getBlock = (element) => {
    // A hint within a cell would widen its column, and so toggle itself.
    const outer = element.closest("table") ?? element;
    return outer.closest(BLOCKS) ?? outer.closest("p") ?? outer;
  };
  const clipped = [...document.querySelectorAll(`article :is(${SCROLL_CONTAINERS})`)].filter(isClipped);
  const blocks = new Set(clipped.map(getBlock));
  for (const block of blocks) {
    if (scrollHints.has(block)) continue;
    const hint = Object.assign(document.createElement("p"), { className: "scroll-hint", textContent: "Scroll sideways for more →" });
    scrollHints.set(block, hint);
    block.before(hint);
  }
  for (const [block, hint] of scrollHints) hint.hidden = !blocks.has(block);
}

// A page opened from disk may not download a file by its URL, so the file arrives in a script.
function downloadFromScript(event) {
  event.preventDefault();
  const link = event.currentTarget;
  window.saveSource = (text) => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: link.pathname.split("/").at(-1) }).click();
  };
  document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".cell_output table").forEach(alignColumns);
  document.querySelector(".btn-download-source-button")?.addEventListener("click", downloadFromScript);
  // The theme blurs these when they are clicked, and the keyboard's position in the page is lost.
  for (const button of document.querySelectorAll(".primary-toggle, .secondary-toggle, .theme-switch-button")) {
    button.blur = () => {};
  }
  // The article changes size with the window, when a fold opens, and when formulas are typeset.
  const article = document.querySelector("article");
  if (article) new ResizeObserver(() => requestAnimationFrame(updateScrollHints)).observe(article);
});

window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  updateScrollHints();
});
