const PAGE = 120;
const [cards, controls, find, show, sort, reverse, previous, next, place] =
  "cards controls find show sort reverse previous next place".split(" ").map((id) => document.getElementById(id));
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const photos = [...cards.children].map((card, rank) => ({
  card,
  rank,
  name: card.querySelector("b").textContent,
  text: card.textContent.toLowerCase(),
  avr: Number(card.dataset.avr),
  error: Number(card.dataset.error),
  quality: Number(card.dataset.quality),
}));
let chosen = photos;
let first = 0;

function isShown({ card }) {
  if (!show.value) return true;
  const [, key, value] = show.value.match(/^(\w+):(.*)$/s);
  return key === "flag" ? card.dataset.flag.split(";").includes(value) : card.dataset[key] === value;
}

function compare(a, b) {
  const key = sort.value;
  const sign = reverse.checked ? -1 : 1;
  if (key === "name") return sign * byName(a.name, b.name);
  // Photos without the value come last in either direction.
  return Number.isNaN(a[key]) - Number.isNaN(b[key]) || sign * (a[key] - b[key]) || a.rank - b.rank;
}

function choose() {
  const words = find.value.toLowerCase().split(/\s+/);
  chosen = photos.filter((photo) => isShown(photo) && words.every((word) => photo.text.includes(word)));
  chosen.sort(compare);
  turnTo(0);
}

function turnTo(start) {
  first = start;
  const page = chosen.slice(first, first + PAGE);
  cards.replaceChildren(...page.map((photo) => photo.card));
  place.value = page.length ? `${first + 1}–${first + page.length} of ${chosen.length}` : "No photo fits";
  previous.disabled = first === 0;
  next.disabled = first + PAGE >= chosen.length;
}

function step(by) {
  turnTo(first + by);
  document.getElementById("photos").scrollIntoView();
}

controls.addEventListener("input", choose);
controls.addEventListener("change", (event) => event.target === find || choose());
controls.addEventListener("submit", (event) => event.preventDefault());
previous.addEventListener("click", () => step(-PAGE));
next.addEventListener("click", () => step(PAGE));
for (const link of document.querySelectorAll("[data-show]")) {
  link.addEventListener("click", () => {
    show.value = link.dataset.show;
    find.value = "";
    choose();
  });
}
controls.hidden = false;
choose();
