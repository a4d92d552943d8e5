import { ask, connect, element } from "./shared.js";

const form = document.querySelector("#translate");
const { pair, text, translation } = form.elements;
const names = new Intl.DisplayNames(["en"], { type: "language" });

export function offer(pairs) {
  const label = (codes) => codes.map((code) => (code ? names.of(code) : "any")).join(" → ");
  pair.replaceChildren(...pairs.map((codes) => element("option", { value: JSON.stringify(codes) }, label(codes))));
}

connect(form, async () => {
  const [source, target] = JSON.parse(pair.value);
  const result = await ask("v1/translate", { text: text.value, source, target });
  Object.assign(translation, { value: result.text, lang: target ?? "" });
  return result.warnings;
});
