// The tools: their editor, their problems and their outline.
"use strict";

const TOOLS_LISTED = 50, CHOICES_LISTED = 8;
const EXAMPLE = [{
  name: "book_table",
  description: "Book a table at a restaurant.",
  parameters: {
    type: "object",
    properties: { restaurant: { type: "string" }, people: { type: "integer", minimum: 1 } },
    required: ["restaurant", "people"],
  },
}];
const editor = $("tools");
let serverTools = null, latestCheck = null, shownFindings, checkTimer;

const isEdited = () => editor.value !== serverTools;
const fingerprint = text => [...text].reduce((hash, character) => (31 * hash + character.codePointAt(0)) | 0, 0);

async function loadTools() {
  const [health, tools] = await Promise.all([ask("health"), ask("tools")]);
  if (health?.model) $("server").textContent = `${health.model} on ${health.device}`;
  if (tools === null || tools.success === false) return;
  if (pretty(tools) === serverTools) return;
  serverTools = pretty(tools);
  editor.readOnly = false;
  const edits = kept.get("tools", null), base = fingerprint(serverTools);
  if (edits !== null && kept.get("base", base) !== base) { // edits of other tools must not hide these
    if (oneLine(edits) !== oneLine(serverTools)) kept.set("aside", [edits, ...kept.get("aside", [])]);
    kept.set("tools", null);
  }
  kept.set("base", base);
  showKeptTools();
}

function showKeptTools() {
  const text = kept.get("tools", serverTools);
  if (editor.value !== text) editor.value = text;
  drawEditor();
}

// The server may have been restarted with other tools.
async function refreshTools() {
  await loadTools();
  await checkTools();
}

function setTools(text) {
  editor.value = text;
  keepTools();
  checkTools();
}

function keepTools() {
  kept.set("tools", isEdited() ? editor.value : null);
  drawEditor();
}

// Edits that leave the editor join a list, so that no press of a button loses any.
function swapTools(text) {
  const aside = kept.get("aside", []).filter(other => other !== text && other !== editor.value);
  kept.set("aside", !isEdited() ? aside : text === serverTools ? [editor.value, ...aside] : [...aside, editor.value]);
  setTools(text);
}

function drawEditor() {
  const aside = kept.get("aside", []);
  $("gutter").textContent = editor.value.split("\n").map((_, index) => index + 1).join("\n");
  $("backdrop").replaceChildren();
  latestCheck = null;
  $("restore").hidden = !isEdited();
  $("bring-back").hidden = !aside.length;
  $("bring-back").textContent = isEdited() ? "Swap for earlier edits" : "Bring back my edits";
  followScroll();
}

function followScroll() {
  $("gutter").scrollTop = editor.scrollTop;
  $("backdrop").scrollTo(editor.scrollLeft, editor.scrollTop);
}

// Marks the line and column that a problem names, and gives that spot's offset in the text.
function mark([, line, column]) {
  const text = editor.value, lines = text.split("\n"), characters = [...lines[line - 1] ?? ""];
  const start = [...lines.slice(0, line - 1), characters.slice(0, column - 1).join("")].join("\n").length;
  const spot = characters.slice(column - 1).join("").match(/^"(?:[^"\\]|\\.)*"|^./u)?.[0] ?? "";
  const parts = [text.slice(0, start), element("mark", "", spot || " "), `${text.slice(start + spot.length)}\n`];
  $("backdrop").replaceChildren(element("span", "", ...parts));
  followScroll();
  return start;
}

// Nothing is selected, so the next key cannot overwrite anything.
function goTo(place) {
  const start = mark(place), spot = $("backdrop").querySelector("mark");
  editor.setSelectionRange(start, start);
  editor.focus();
  editor.scrollTo(spot.offsetLeft - editor.clientWidth / 2, spot.offsetTop - editor.clientHeight / 2);
}

const placeOf = problem => problem.match(/^tools: line (\d+), column (\d+): /);

function problemLine(problem, tone, label) {
  const place = placeOf(problem), sentence = problem.split("\n")[0].replace(/^tools: /, "");
  return element("p", tone, `${sentence} `, place && button(label, () => goTo(place)));
}

// What the server makes of a text: `outline` if it is usable, `error` if it is at fault, and neither if that is unknown.
async function examine(text) {
  if (oneLine(text) === "[]" || !text.trim()) return { outline: [], warnings: [] };
  const isServed = text === serverTools, report = await ask("check", text);
  if (!isServed && ["bad_request", "input_too_long"].includes(report?.error_code)) return { error: report.error };
  const outline = report && await ask("playground/outline", isServed ? "" : text);
  if (!Array.isArray(outline)) return { excuse: outline?.error };
  return { outline, warnings: report.warnings, cost: report.cost };
}

// Checks the editor's text and shows the findings. To those it adds `json`, for a request: null for the server's tools.
async function checkTools() {
  clearTimeout(checkTimer);
  if (serverTools === null || !$("offline").hidden) await loadTools();
  if (serverTools === null) return {};
  const text = editor.value;
  if (latestCheck?.text !== text) latestCheck = { text, findings: examine(text) };
  const findings = await latestCheck.findings;
  if (text !== editor.value) return checkTools();
  if (!findings.outline && !findings.error) latestCheck = null;
  if (findings !== shownFindings) showFindings(shownFindings = findings); // a redraw would take the focus from its buttons
  return { ...findings, json: isEdited() ? oneLine(text) : null };
}

function showFindings({ outline, error, warnings, cost, excuse }) {
  editor.setAttribute("aria-invalid", Boolean(error));
  if (error) {
    if (placeOf(error)) mark(placeOf(error));
    return $("problems").replaceChildren(problemLine(error, "bad", "Go to the error"));
  }
  if (!outline) return $("problems").replaceChildren(element("p", "faint", `Not checked. ${excuse ?? "The server gave no answer."}`));
  const status =
    !outline.length ? "No tools yet. Write a JSON array of them here." :
    isEdited() ? `${count(outline.length, "valid tool")}. Your edits are kept in this browser, and go with this page's requests only.` :
    "These are the server's tools. Edit them to try a change.";
  const price = cost && outline.length && `The model reads them once: about ${count(cost.tokens, "token")}, ${cost.megabytes} MiB and ${cost.seconds} s of one core.`;
  $("problems").replaceChildren(
    ...warnings.map(warning => problemLine(warning, "held", "Go to the warning")),
    element("p", "faint", status, price && ` ${price}`));
  showOutline(outline);
}

const asWord = value => typeof value === "string" ? value : JSON.stringify(value);

function signature({ name, required, types, choices }) {
  const values = [...choices.slice(0, CHOICES_LISTED).map(asWord), ...choices.length > CHOICES_LISTED ? ["…"] : [], ...types];
  return `${name}${required ? "" : "?"}: ${values.join(" | ")}`;
}

function showOutline(outline) {
  $("invitation").hidden = outline.length > 0;
  $("outline").hidden = !outline.length;
  $("abilities").replaceChildren(...outline.slice(0, TOOLS_LISTED).map(tool => element("li", "",
    element("code", "", element("b", "", tool.name), `(${tool.parameters.map(signature).join(", ")})`),
    element("span", "faint", tool.description))));
  if (outline.length > TOOLS_LISTED) $("abilities").append(element("li", "faint", `and ${count(outline.length - TOOLS_LISTED, "more tool")}`));
}

editor.addEventListener("scroll", followScroll);
editor.addEventListener("input", () => {
  keepTools();
  clearTimeout(checkTimer);
  checkTimer = setTimeout(checkTools, 300);
});
$("restore").onclick = () => swapTools(serverTools);
$("bring-back").onclick = () => swapTools(kept.get("aside", [editor.value])[0]);
$("example").onclick = () => {
  setTools(pretty(EXAMPLE));
  $("input").value ||= "book a table for four at Luigi's";
  $("input").focus();
};
$("download-tools").onclick = () => download("tools.json", `${editor.value.trimEnd()}\n`);
$("retry").onclick = refreshTools;
addEventListener("focus", refreshTools);
addEventListener("storage", () => { // another tab's edits, which this one would otherwise overwrite
  if (serverTools === null) return;
  showKeptTools();
  checkTools();
});
checkTools();
