// Turns that are corrected and saved as lines of a case file.
"use strict";

let caseTurn = null;

// A case has no history, so a later turn's words are not offered as they are: "kitchen" alone asks for nothing.
function openCase(turn) {
  const { earlier, input, reply, tools } = caseTurn = turn, isAnswer = asksQuestion(earlier.at(-1)?.reply);
  const said = [...earlier, turn].filter(past => past.input).slice(-3).map(past => `“${past.input}”`).join(", then ");
  const standsAlone = button(`“${input}” needs no earlier turn`, () => { $("query").value = input; });
  $("query").value = earlier.length ? "" : input;
  $("context").hidden = !earlier.length;
  $("context").replaceChildren(`You said ${said}. A case has no history, so write one request that says it all. `, isAnswer ? "" : standsAlone);
  $("answers").value = pretty(reply.function_calls);
  $("use-withheld").hidden = !reply.suppressed_calls.length;
  $("add-call").replaceChildren(new Option("Add a call…", ""), ...tools.outline.map(tool => new Option(tool.name, tool.name)));
  $("embedding").hidden = !tools.json;
  $("case-problem").textContent = "";
  $("case").showModal();
  $(earlier.length ? "query" : "answers").focus();
}

// The calls in the form, or null once the form says what is wrong with them.
function readAnswers() {
  try {
    const calls = parse($("answers").value);
    if (Array.isArray(calls)) return calls;
    $("case-problem").textContent = "The calls must be a list, in square brackets.";
  } catch (error) {
    $("case-problem").textContent = `The calls are not JSON: ${error.message}`;
  }
  return null;
}

function addCall() {
  const tool = caseTurn.tools.outline.find(({ name }) => name === $("add-call").value), calls = readAnswers();
  $("add-call").value = "";
  if (!tool || !calls) return;
  const blanks = tool.parameters.filter(({ required }) => required).map(({ name }) => [name, null]);
  $("answers").value = pretty([...calls, { name: tool.name, arguments: Object.fromEntries(blanks) }]);
  $("answers").focus();
}

async function saveCase(event) {
  event.preventDefault();
  if (!readAnswers()) return;
  const fields = { query: JSON.stringify($("query").value.trim()), answers: oneLine($("answers").value) };
  const whole = objectOf({ ...fields, tools: caseTurn.tools.json }), verdict = await ask("playground/case", whole);
  if (!verdict || verdict.error) {
    const problem = verdict?.error.split("\n")[0].replace(/^case: line 1(, column \d+)?: /, "") ?? "the server cannot be reached to check it";
    $("case-problem").textContent = `Not saved: ${problem}.`;
    return;
  }
  // A second correction of a request replaces the first, which it would contradict.
  const line = $("embed").checked ? whole : objectOf(fields);
  const subject = text => JSON.stringify({ ...parse(text), answers: null });
  kept.set("cases", [...kept.get("cases", []).filter(other => subject(other) !== subject(line)), line]);
  $("case").close();
  caseTurn.view.querySelector(".save").textContent = "Saved; correct it again";
  showCases();
  $("cases").scrollTop = $("cases").scrollHeight;
}

function removeCase(line) {
  kept.set("cases", kept.get("cases", []).filter(other => other !== line));
  showCases();
}

function showCases() {
  const lines = kept.get("cases", []);
  $("cases-title").textContent = `Saved cases${lines.length ? ` (${lines.length})` : ""}`;
  $("download-cases").disabled = !lines.length;
  $("cases").replaceChildren(...lines.map(line => {
    const { query, answers } = parse(line), calls = answers.map(callText).join(", ") || "no call";
    const row = element("li", "", element("span", "", query), element("code", "faint", calls), button("Remove", () => removeCase(line)));
    return Object.assign(row, { title: `${query}\n${calls}` });
  }));
}

$("case-form").onsubmit = saveCase;
$("query").onkeydown = submitOnEnter;
$("add-call").onchange = addCall;
$("use-withheld").onclick = () => { $("answers").value = pretty(caseTurn.reply.suppressed_calls); };
$("cancel").onclick = () => $("case").close();
$("download-cases").onclick = () => download("cases.jsonl", `${kept.get("cases", []).join("\n")}\n`);
addEventListener("storage", showCases);
addEventListener("DOMContentLoaded", showCases);
