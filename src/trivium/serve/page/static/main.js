import "./answer.js";
import "./tag.js";
import { ask, busy } from "./shared.js";
import { offer } from "./translate.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const keyForm = document.querySelector("#key");
const panelOf = (tab) => document.getElementById(tab.getAttribute("aria-controls"));

function select(chosen) {
  for (const tab of tabs) {
    tab.ariaSelected = String(tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    panelOf(tab).hidden = tab !== chosen;
  }
}

for (const tab of tabs) {
  tab.onclick = () => select(tab);
  tab.onkeydown = ({ key }) => {
    const shown = tabs.filter((other) => !other.hidden);
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    const next = shown.at((shown.indexOf(tab) + step) % shown.length);
    select(next);
    next.focus();
  };
}

const start = () => busy(keyForm, async () => {
  const { models, pairs } = await ask("v1/models");
  for (const { task, name } of models) {
    Object.assign(document.getElementById(`${task}-tab`), { hidden: false, title: name });
  }
  offer(pairs);
  keyForm.hidden = true;
  select(tabs.find((tab) => !tab.hidden));
});

keyForm.onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", keyForm.elements.key.value);
  start();
};
start();
