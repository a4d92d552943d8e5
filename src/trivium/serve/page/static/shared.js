// Users' text only ever enters the page as text nodes.

const status = document.querySelector("#status");

export function say(message, failed = false) {
  status.textContent = message;
  status.classList.toggle("failed", failed);
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const percent = (score) => `${Math.round(100 * score)}%`;

// The server counts code points, and JavaScript's strings count UTF-16 units.
export function slicer(text) {
  const points = Array.from(text);
  return (start, end) => points.slice(start, end).join("");
}

export async function call(path, body) {
  const key = sessionStorage.getItem("key");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: key ? { Authorization: `Bearer ${key}` } : {},
    body: body instanceof Blob ? body : JSON.stringify(body),
  });
  if (response.status === 401) document.querySelector("#key").hidden = false;
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const ask = async (path, body) => (await call(path, body)).json();

// `work` resolves to its warnings, if it has any.
export async function busy(form, work) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  say("Working…");
  try {
    say(((await work()) ?? []).join("\n"));
  } catch (error) {
    say(error.message, true);
  }
  form.ariaBusy = "false";
}

// Submitting, Ctrl-Enter, and files that are dropped or chosen.
export function connect(form, work) {
  const load = (file) => busy(form, async () => {
    const suffix = /\.[^.]+$/.exec(file.name.toLowerCase())?.[0] ?? "";
    const found = await ask(`v1/text?suffix=${encodeURIComponent(suffix)}`, file);
    form.elements.text.value = found.text;
    return found.warnings;
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(form, work);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("dragover", (event) => event.preventDefault());
  form.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    load(event.dataTransfer.files[0]);
  });
  form.addEventListener("change", ({ target }) => target.files?.length && load(target.files[0]));
}
