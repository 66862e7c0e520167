// Draws a reply in plain words, with what can be done next.
"use strict";

const WITHHELD = {
  missing: "Withheld: a value is missing",
  invalid: "Withheld: a value breaks the schema",
  ungrounded: "Withheld: a value was never said",
  negated: "Withheld: the request says not to",
  unsure: "Withheld: needle is not sure",
};

const asksQuestion = reply => Boolean(reply?.reason) && reply.reason !== "negated";
const callText = call => `${call.name}(${pretty(call.arguments ?? {})})`;

// A heading, its colour, and the words beneath it.
function outcomeOf(reply) {
  if (!reply.success) return ["The server refused this", "bad", reply.error];
  if (reply.reason) return [WITHHELD[reply.reason] ?? "Withheld", "held", reply.message];
  if (reply.function_calls.length) return [count(reply.function_calls.length, "call"), "good", null];
  if (reply.type === "respond") return ["Answered in words", "faint", reply.message];
  return ["No tool fits", "faint", "If one should, describe it in the words that your users say."];
}

// Confidence is about the calls, so without any it is the chance that none was right.
function confidenceOf({ confidence, function_calls, reason }) {
  if (confidence === null) return "Answered by the fallback";
  const percent = confidence > 0.995 ? "Over 99" : Math.round(100 * confidence);
  return `${percent}% likely that ${function_calls.length || reason === "unsure" ? "this is exactly right" : "making no call is right"}`;
}

function detailsOf({ reply, milliseconds }) {
  const { timings } = reply;
  const facts = !reply.success ? {} : {
    Confidence: `${confidenceOf(reply)}. Below --min-confidence, needle asks before it returns calls.`,
    Reasoning: reply.reasoning,
    Time: `${milliseconds} ms: ${timings.queue_ms} queued, ${timings.prefill_ms} reading, ${timings.decode_ms} writing`,
    Tokens: `${timings.prompt_tokens} in the prompt, ${timings.cached_tokens} of them cached; ${timings.new_tokens} new`,
  };
  const rows = Object.entries(facts).flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  return element("div", "", element("dl", "facts", ...rows), element("pre", "json", pretty(reply)));
}

// Buttons that answer a single question that has a few known answers.
function choicesFor({ reply }) {
  const words = reply.questions.length === 1 ? reply.questions[0].choices.map(asWord) : [];
  if (!words.length || words.length > CHOICES_LISTED) return null;
  return element("div", "next row", ...words.map(word => button(word, () => converse([{ input: word }]), "")));
}

// A result is JSON if it parses, and otherwise text; but what opens like JSON and is not is a slip.
function resultOf(field) {
  try {
    parse(field.value);
    return oneLine(field.value);
  } catch (error) {
    if (/^\s*[[{]/.test(field.value)) field.setCustomValidity(`This is not JSON: ${error.message}`);
    return JSON.stringify(field.value);
  }
}

function resultsForm(calls) {
  const fields = calls.map(() => Object.assign(element("textarea", ""), {
    rows: 1, required: true, spellcheck: false, placeholder: "JSON or plain text",
    onkeydown: submitOnEnter, oninput: event => event.target.setCustomValidity(""),
  }));
  const labels = calls.map((call, index) => element("label", "small", `What ${call.name} returned`, fields[index]));
  const form = element("form", "next results", ...labels, element("button", "", `Send the ${calls.length > 1 ? "results" : "result"}`));
  form.onsubmit = event => {
    event.preventDefault();
    const values = fields.map(resultOf), isBare = values.length === 1 && values[0] !== "null"; // a null field counts as absent
    if (form.reportValidity()) converse([{ results: isBare ? values[0] : `[${values.join(", ")}]` }]);
  };
  return form;
}

// A button that shows and hides a part of the reply.
function toggle(label, part, className = "") {
  const control = button(label, () => {
    part.hidden = !part.hidden;
    control.ariaExpanded = String(!part.hidden);
    part.scrollIntoView({ block: "nearest" });
    part.querySelector("textarea")?.focus();
  }, `link ${className}`);
  part.hidden = true;
  return Object.assign(control, { ariaExpanded: "false" });
}

function drawReply(turn) {
  const { reply } = turn, [outcome, tone, message] = outcomeOf(reply), calls = [...reply.function_calls, ...reply.suppressed_calls];
  const details = detailsOf(turn), results = reply.function_calls.length > 0 && resultsForm(reply.function_calls);
  const isScored = reply.type === "call";
  return element("div", `reply ${tone}`,
    element("h3", "outcome", outcome),
    calls.length && element("div", "calls", ...calls.map(call => element("pre", "", callText(call)))),
    message && element("p", "message", message),
    choicesFor(turn),
    isScored && element("p", "confidence small faint", `${confidenceOf(reply)} · ${turn.milliseconds} ms`),
    turn.notice && element("p", "notice small held", turn.notice),
    element("div", "actions row",
      results && toggle(calls.length > 1 ? "Give the results" : "Give the result", results, "next"),
      isScored && turn.input && button("Correct and save", () => openCase(turn), "link save"),
      reply.success && button("Copy as curl", () => copyAsCurl(turn)),
      toggle("Details", details)),
    results,
    Object.assign(element("div", "commands"), { hidden: true }),
    details);
}
