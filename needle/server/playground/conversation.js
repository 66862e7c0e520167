// The conversation. A turn has `input` or `results`; once sent, its `tools`, its `reply` and the `earlier` turns that it followed.
"use strict";

const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
let session = `playground-${randomId()}`, turns = [], pending = null;

const requestBody = (turn, id) => objectOf({
  input: turn.input && JSON.stringify(turn.input),
  results: turn.results,
  session: id && JSON.stringify(id),
  tools: turn.tools.json,
});

// The turns that the server remembers: a refused one leaves its session unchanged.
function remembered() {
  const last = turns.findLast(turn => turn.reply.success);
  return last ? [...last.earlier, last] : [];
}

function showState(problem) {
  const latest = remembered().at(-1);
  $("input").placeholder = asksQuestion(latest?.reply) ? "Answer the question" : latest ? "Follow up, or ask for something else" : "What would a user say?";
  $("hint").className = problem ? "bad" : "faint";
  $("hint").textContent = problem ?? "Enter sends; Shift+Enter starts a new line.";
  $("restart").disabled = !turns.length && !pending;
  $("replay").disabled = !turns.length || Boolean(pending);
}

function noticeFor({ new: isNew, dropped_turns }, earlier) {
  if (isNew && earlier.length) return "The server had forgotten the earlier turns, so this one began a new conversation.";
  return dropped_turns ? `To make room, the server forgot ${count(dropped_turns, "early turn")}.` : null;
}

// Sends one turn and draws it. False if no reply came.
async function exchange({ input, results }, tools, signal) {
  const said = input ? element("p", "said", input) : element("pre", "said", element("span", "faint", "Result "), results);
  const waiting = element("p", "faint", "Working…"), view = element("li", "turn", said, waiting);
  const turn = { input, results, tools, view }, earlier = remembered(), started = performance.now();
  $("turns").append(view);
  if (!turns.length) $("outline").open = false;
  $("history").scrollTop = $("history").scrollHeight;
  const reply = await ask("complete", requestBody(turn, session), signal);
  if (!reply || signal.aborted) {
    view.remove();
    return false;
  }
  turns.push(Object.assign(turn, {
    reply,
    milliseconds: Math.round(performance.now() - started),
    earlier: reply.session?.new ? [] : earlier,
    notice: reply.session && noticeFor(reply.session, earlier),
  }));
  view.classList.toggle("refused", !reply.success);
  waiting.replaceWith(drawReply(turn));
  $("history").scrollTop = $("history").scrollHeight;
  return true;
}

function obstacleIn({ error, outline, excuse }) {
  if (error) return "Not sent: the tools have an error, which is shown beneath them.";
  if (!outline) return `Not sent. ${excuse ?? "The server gave no answer."}`;
  return outline.length ? null : "Not sent: write a tool first.";
}

// Sends turns in order, if the tools are usable; `prepare` runs just before. True if the last was accepted.
async function converse(requests, prepare = () => {}) {
  if (pending) return false;
  const { signal } = pending = new AbortController();
  showState();
  const tools = await checkTools();
  if (signal.aborted) return false;
  let problem = obstacleIn(tools);
  if (!problem) {
    prepare();
    $("input").focus();
  }
  for (const request of requests) {
    // In a replay, results belong only after the calls that gave them.
    const isStale = request.after && request.after !== calledNames(remembered().at(-1));
    if (!problem && !isStale && !await exchange(request, tools, signal)) problem = "No reply came.";
  }
  if (signal.aborted) return false;
  pending = null;
  showState(problem);
  return !problem && turns.at(-1)?.reply.success;
}

const calledNames = turn => JSON.stringify(turn?.reply.function_calls.map(call => call.name) ?? []);

function forget() {
  ask("reset", JSON.stringify({ session }));
  session = `playground-${randomId()}`;
  turns = [];
  $("turns").replaceChildren();
}

async function send(event) {
  event.preventDefault();
  const input = $("input").value;
  if (!input.trim() || pending) return;
  const clear = () => { $("input").value = $("input").value.replace(input, ""); }, asked = session;
  if (!await converse([{ input }], clear) && asked === session) $("input").value ||= input;
}

async function replay() {
  const requests = turns.map(({ input, results, earlier }) => ({ input, results, after: results && calledNames(earlier.at(-1)) }));
  if (await ask("health")) converse(requests, forget); // a stopped server must not cost the history
}

function restart() {
  pending?.abort();
  pending = null;
  forget();
  showState();
  $("outline").open = true;
  $("input").focus();
}

$("composer").onsubmit = send;
$("input").onkeydown = submitOnEnter;
$("replay").onclick = replay;
$("restart").onclick = restart;
editor.addEventListener("input", () => showState());
showState();
