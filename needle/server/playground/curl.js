// Shell commands that repeat a turn. Only turns that the server accepted have them.
"use strict";

const LONGEST_ARGUMENT = 30_000; // characters, of up to four bytes; Linux allows an argument 128 KiB
const quoted = text => `'${text.replaceAll("'", "'\\''")}'`;

function curl(route, body, hasKey) {
  const key = hasKey ? ' -H "Authorization: Bearer $NEEDLE_SERVER_KEY"' : "";
  const command = `curl -sS -w '\\n' ${quoted(address(route))}${key}`;
  return body.length > LONGEST_ARGUMENT ? `printf %s ${quoted(body)} | ${command} -d @-` : `${command} -d ${quoted(body)}`;
}

// A later turn needs those before it. They go in a session of their own, which is reset so that they can be run twice.
function commandsFor(turn, hasKey) {
  if (!turn.earlier.length) return curl("complete", requestBody(turn, null), hasKey);
  const own = `curl-${randomId()}`;
  const requests = [...turn.earlier, turn].map(past => curl("complete", requestBody(past, own), hasKey));
  return [curl("reset", `{"session": "${own}"}`, hasKey), ...requests].join("\n");
}

async function copyAsCurl(turn) {
  const description = await ask("openapi.json");
  if (!description) return;
  const hasKey = description.security?.length !== 0, commands = element("pre", "curl", commandsFor(turn, hasKey));
  const note = element("p", "copied small faint"), place = turn.view.querySelector(".commands");
  place.replaceChildren(note, commands);
  place.hidden = false;
  const advice = (turn.earlier.length ? ", with the turns that led to it" : "") + (hasKey ? ". Set NEEDLE_SERVER_KEY to the key first" : "");
  try {
    await navigator.clipboard.writeText(commands.textContent);
    note.textContent = `Copied${advice}:`;
  } catch {
    getSelection().selectAllChildren(commands);
    note.textContent = `The browser kept the clipboard closed, so this is selected instead${advice}:`;
  }
  place.scrollIntoView({ block: "nearest" });
}
