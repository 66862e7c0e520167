// What the other scripts share: elements, JSON, the server and the browser's storage.
"use strict";

const $ = id => document.getElementById(id);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Text from a user or a reply reaches the page only as text nodes. Children that are false or null are left out.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

const button = (label, onclick, className = "link") =>
  Object.assign(element("button", className, label), { type: "button", onclick });

function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(element("a", ""), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Whole numbers past 2^53 keep their digits.
const parse = text => JSON.parse(text, (_, value, at) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && at ? JSON.rawJSON(at.source) : value);

// Valid JSON on one line, with its keys and numbers as they were typed.
const oneLine = text => text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|([,:])|\s+/g, (_, string, mark) => string ?? (mark ? `${mark} ` : ""));

// An object from its members' JSON. Those that are null are left out.
const objectOf = members =>
  `{${Object.entries(members).filter(([, json]) => json).map(([key, json]) => `"${key}": ${json}`).join(", ")}}`;

// Indented JSON, in which whatever is short stays on one line.
function pretty(value, indent = "", key = "") {
  const flat = oneLine(JSON.stringify(value)), isList = Array.isArray(value), inner = `${indent}  `;
  if ((indent + key + flat).length <= 68 || !/^[[{]../.test(flat)) return indent + key + flat;
  const members = Object.entries(value).map(([name, item]) => pretty(item, inner, isList ? "" : `${JSON.stringify(name)}: `));
  return `${indent}${key}${flat[0]}\n${members.join(",\n")}\n${indent}${flat.at(-1)}`;
}

const address = route => new URL(route, location.origin + location.pathname).href;

// The server's reply, which may be a refusal; or null if none came, and then a banner says so.
async function ask(route, body, signal) {
  let reply = null;
  try {
    const response = await fetch(address(route), body === undefined ? {} : { method: "POST", body, signal });
    reply = parse(await response.text());
  } catch {
    if (signal?.aborted) return null;
  }
  $("offline").hidden = reply !== null;
  return reply;
}

// What outlasts a reload. Storage may be full or forbidden; the page then works on from memory, and says so.
const kept = {
  unsaved: new Map(),
  get(key, otherwise) {
    try {
      return (this.unsaved.has(key) ? this.unsaved.get(key) : JSON.parse(localStorage.getItem(`needle.${key}`))) ?? otherwise;
    } catch {
      return otherwise;
    }
  },
  set(key, value) {
    try {
      localStorage.setItem(`needle.${key}`, JSON.stringify(value));
      this.unsaved.delete(key);
    } catch {
      this.unsaved.set(key, value);
    }
    $("unkept").hidden = !this.unsaved.size;
  },
};
