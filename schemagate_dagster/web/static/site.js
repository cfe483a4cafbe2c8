// Conveniences only: every page works without this file.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const shown = (element) => element.checkVisibility?.() ?? element.offsetParent !== null;

for (const element of all("[data-filter], [data-keys], [data-dismiss]")) element.hidden = false;

for (const button of all("[data-dismiss]")) button.addEventListener("click", () => button.parentElement.remove());

for (const box of all("[data-filter]")) {
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    const first = all(box.dataset.filter).find(shown);
    if (first) focusRow(first);
  });
  box.addEventListener("input", () => {
    const wanted = box.value.trim().toLowerCase();
    for (const row of all(box.dataset.filter)) row.hidden = !row.textContent.toLowerCase().includes(wanted);
    for (const group of all("details.group")) {
      group.hidden = !group.querySelector("[data-row]:not([hidden])");
      if (wanted) group.open = true;
    }
  });
}

function focusRow(row) {
  (row.querySelector("[data-main]:not(:disabled)") ?? row.querySelector("a, input"))?.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  const box = document.querySelector("[data-filter]");
  if (event.key === "/" && box) {
    event.preventDefault();
    box.focus();
  } else if (event.key === "j" || event.key === "k") {
    const rows = all("[data-row]").filter(shown);
    const row = rows[rows.indexOf(event.target.closest("[data-row]")) + (event.key === "j" ? 1 : -1)];
    if (row) focusRow(row);
  }
});

// After a decision the server points at the next column, so that the keyboard can carry on from there.
window.addEventListener("load", () => {
  const next = document.getElementById(location.hash.slice(1));
  if (next?.matches("[data-row]")) focusRow(next);
});

// A key that is held down must not accept columns that nobody has looked at.
document.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

for (const input of all("[data-most-megabytes]")) {
  input.addEventListener("change", () => {
    const most = Number(input.dataset.mostMegabytes);
    const tooLarge = [...input.files].reduce((bytes, file) => bytes + file.size + 1024, 0) > most * 2 ** 20;
    input.setCustomValidity(tooLarge ? `That is over ${most} MB. Put it in the feed's landing folder instead.` : "");
    input.reportValidity();
  });
}

// A load can take a while. Show that, and let a second click do nothing.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (document.querySelector("[aria-busy]")) return event.preventDefault();
  event.submitter?.setAttribute("aria-busy", "true");
});
window.addEventListener("pageshow", () => all("[aria-busy]").forEach((button) => button.removeAttribute("aria-busy")));
