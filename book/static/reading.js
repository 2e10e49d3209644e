// Reading on a small screen: figures that enlarge, and tables that keep their row names in view.
"use strict";
{
  const enlarge = (image) => {
    const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
    dialog.ariaLabel = "Enlarged figure";
    dialog.innerHTML = '<button autofocus>Close</button><div tabindex="0"><img></div>';
    Object.assign(dialog.querySelector("img"), { src: image.src, alt: image.alt });
    dialog.onclick = () => dialog.close();
    dialog.onclose = () => dialog.remove();
    document.body.appendChild(dialog).showModal();
  };

  for (const image of document.querySelectorAll(".cell_output img")) {
    const button = Object.assign(document.createElement("button"), { className: "enlarge" });
    button.title = "Enlarge the figure";
    button.onclick = () => enlarge(image);
    image.replaceWith(button);
    button.append(image);
  }

  const MOST_FOR_NAMES = 0.6; // of the visible width, so that there is room to read the values

  // The cell that ends the names of the first row: its index, or else its first column.
  const lastName = (row) => {
    const index = [...row.querySelectorAll("th")].at(-1);
    const first = row.querySelector("td");
    const onlyCounts = index?.textContent === "0" && Number.isNaN(parseFloat(first?.textContent));
    return index && !onlyCounts ? index : first;
  };

  const pinNames = (table) => {
    const cells = [...table.querySelectorAll("th, td")];
    cells.forEach((cell) => cell.classList.remove("row-name"));
    const box = table.closest(".text_html, .pst-scrollable-table-container");
    const row = table.querySelector("tbody tr");
    if (!box || !row || box.scrollWidth <= box.clientWidth) return;
    const start = row.getBoundingClientRect().left;
    const end = lastName(row).getBoundingClientRect().right;
    const excess = Math.max(0, end - start - MOST_FOR_NAMES * box.clientWidth);
    for (const [cell, place] of cells.map((cell) => [cell, cell.getBoundingClientRect()])) {
      if (place.right <= end + 1) {
        cell.classList.add("row-name");
        cell.style.left = `${place.left - start - excess - 1}px`; // values would show through its border
      }
    }
  };

  const observer = new ResizeObserver((changes) =>
    changes.forEach(({ target }) => pinNames(target.querySelector("table"))),
  );
  document.querySelectorAll("article table").forEach((table) => observer.observe(table.parentNode));

  // Formulas and figures above a passage take their room late, and would push it out of view.
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
      document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
    }
  });
}
