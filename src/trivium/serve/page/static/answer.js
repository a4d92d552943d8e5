import { ask, connect, element, percent, slicer } from "./shared.js";

const form = document.querySelector("#answer");
const [verdict, list, passage] = form.querySelector(".result").children;

connect(form, async () => {
  const context = form.elements.text.value;
  const result = await ask("v1/answer", { question: form.elements.question.value, context, top_k: 5 });
  const slice = slicer(context);

  function highlight(found, chosen) {
    const mark = element("mark", {}, slice(found.start, found.end));
    passage.replaceChildren(slice(0, found.start), mark, slice(found.end));
    passage.scrollTop = mark.offsetTop - passage.clientHeight / 2;
    for (const button of buttons) button.ariaPressed = String(button === chosen);
  }

  const labelled = (text, score) => [element("bdi", {}, text), " ", element("small", {}, percent(score))];
  const buttons = result.candidates.map((found) =>
    element("button", { type: "button", onclick: (event) => highlight(found, event.currentTarget) },
      ...labelled(found.answer, found.score)));
  verdict.replaceChildren(...labelled(result.answer || "No answer in this text", result.score));
  list.replaceChildren(...buttons.map((button) => element("li", {}, button)));
  passage.replaceChildren(context);
  passage.parentElement.hidden = false;
  if (result.answer) highlight(result, buttons[0]);
  return result.warnings;
});
