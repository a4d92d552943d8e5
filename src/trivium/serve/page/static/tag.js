import { busy, ask, call, connect, element, percent, slicer } from "./shared.js";

const form = document.querySelector("#tag");
const [legend, passage] = form.querySelector(".result").children;
const hues = new Map();
let tagged = "";

function coloured(text, label) {
  if (!hues.has(label)) hues.set(label, (205 + 137.5 * hues.size) % 360); // the golden angle
  const mark = element("mark", {}, text);
  mark.style.setProperty("--hue", hues.get(label));
  return mark;
}

// Entities where the model has them, and otherwise words. Two words may share one span.
function spans({ words, entities }) {
  if (entities.length) return entities;
  return words.filter((word) => word.tag !== "O").map((word) => ({ ...word, label: word.tag }));
}

connect(form, async () => {
  const text = form.elements.text.value;
  const found = (await ask("v1/tag", { text })).sentences.flatMap(spans);
  const slice = slicer(text);
  let position = 0;
  passage.replaceChildren();
  for (const { start, end, label, score, form: word } of found) {
    const mark = coloured(word ?? slice(start, end), label);
    Object.assign(mark, { title: `${label} ${percent(score)}`, tabIndex: 0 });
    mark.dataset.label = label;
    passage.append(start < position ? " " : slice(position, start), mark);
    position = end;
  }
  passage.append(slice(position));
  const labels = [...new Set(found.map((span) => span.label))].sort();
  legend.replaceChildren(...labels.map((label) => element("li", {}, coloured(label, label))));
  passage.parentElement.hidden = false;
  tagged = text;
});

for (const format of ["conllu", "json"]) {
  form.elements[format].onclick = () => busy(form, async () => {
    const href = URL.createObjectURL(await (await call("v1/tag", { text: tagged, format })).blob());
    element("a", { href, download: `tagged.${format}` }).click();
    URL.revokeObjectURL(href);
  });
}
