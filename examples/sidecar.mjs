// Spawn, wait, call, stop: `node sidecar.mjs ./needle tools.json "what is the weather in Lagos"`.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [executable, tools, input] = process.argv.slice(2);
const flags = ["--serve", "--tools", tools, "--port", "0", "--parent-pid", String(process.pid)];
const needle = spawn(executable, flags, { stdio: ["ignore", "ignore", "pipe"] });

const address = await new Promise((resolve, reject) => {
  needle.on("error", reject);
  needle.on("close", code => reject(new Error(`needle ended with code ${code}`)));
  createInterface(needle.stderr).on("line", line => {
    const ready = line.match(/^needle serving on (\S+) /);
    if (ready) resolve(ready[1]);
    else console.error(line); // its log
  });
});
try {
  const response = await fetch(`${address}/complete`, { method: "POST", body: JSON.stringify({ input }) });
  const reply = await response.json();
  if (!reply.success) throw new Error(reply.error);
  console.log(JSON.stringify(reply.function_calls));
} finally {
  needle.kill();
}
