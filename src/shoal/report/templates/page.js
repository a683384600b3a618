"use strict";

const alphabet = new Intl.Collator("en", { numeric: true, sensitivity: "base" });
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const counted = (count) => count.toLocaleString("en");

/** Make a table sort and filter. Without this script it is still all there to read. */
function enliven(listing) {
  const controls = listing.querySelector(".controls");
  if (!controls) return;
  const body = listing.querySelector("tbody");
  const headings = [...listing.querySelectorAll("th")];
  const search = controls.querySelector("[type=search]");
  const floors = [...controls.querySelectorAll("[type=number]")];
  const menus = [...controls.querySelectorAll("select")];
  const status = listing.querySelector("[role=status]");
  const more = listing.querySelector(".status button");
  const numeric = headings.map((heading) => heading.classList.contains("number"));
  const rows = [...body.rows].map((element, place) => {
    const values = [...element.cells].map((cell, column) =>
      numeric[column] ? Number(cell.dataset.value) : cell.textContent.trim(),
    );
    const words = folded(values.filter((_, column) => !numeric[column]).join("\n"));
    return { element, place, values, words };
  });
  // On a phone each row is a block, several lines tall.
  const tall = getComputedStyle(body).display === "block";
  let most = Number(listing.dataset.first) / (tall ? 2 : 1);

  function filter() {
    const words = folded(search.value).split(/\s+/);
    // Dividing the floor, and not multiplying the value, lets exactly 57% pass a floor of 57.
    const reaches = (row, { value, dataset }) =>
      value === "" || row.values[dataset.column] >= value / dataset.unit;
    const belongs = (row, { selectedIndex, value, dataset }) =>
      selectedIndex === 0 || row.values[dataset.column] === value;
    let matches = 0;
    for (const row of rows) {
      const fits =
        words.every((word) => row.words.includes(word)) &&
        floors.every((floor) => reaches(row, floor)) &&
        menus.every((menu) => belongs(row, menu));
      matches += fits;
      row.element.hidden = !fits || matches > most;
    }
    const shown = Math.min(matches, most);
    more.hidden = shown === matches;
    if (matches === 0) status.textContent = "Nothing here matches.";
    else if (shown === rows.length) status.textContent = "";
    else if (matches === rows.length) status.textContent = `Showing ${shown} of ${counted(matches)}.`;
    else if (shown === matches) status.textContent = `Showing ${counted(shown)} of ${counted(rows.length)}.`;
    else status.textContent = `Showing ${shown} of the ${counted(matches)} that match.`;
  }

  function sort(column) {
    const was = headings[column].ariaSort;
    const falling = was ? was === "ascending" : numeric[column];
    for (const heading of headings) heading.ariaSort = null;
    headings[column].ariaSort = falling ? "descending" : "ascending";
    const compare = numeric[column] ? (a, b) => (a > b) - (a < b) : alphabet.compare;
    rows.sort((first, second) => {
      const [a, b] = [first.values[column], second.values[column]];
      const gapsLast = Number.isNaN(a) - Number.isNaN(b);
      return gapsLast || (falling ? compare(b, a) : compare(a, b)) || first.place - second.place;
    });
    body.append(...rows.map((row) => row.element));
    filter();
  }

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sort(column));
  });
  for (const menu of menus) {
    const names = new Set(rows.map((row) => row.values[menu.dataset.column]));
    for (const name of [...names].sort(alphabet.compare)) menu.add(new Option(name, name));
  }
  controls.addEventListener("input", filter);
  more.addEventListener("click", () => {
    most = Infinity;
    filter();
  });
  controls.hidden = false;
  filter();
}

document.querySelectorAll(".listing").forEach(enliven);
