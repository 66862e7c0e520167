// Prints what Vercel's AI SDK, at its defaults, makes of tool loops and structured output, whole and streamed.
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const baseURL = process.argv[2], send = fetch;
globalThis.fetch = (url, options) => {
  if (!String(url).startsWith(`${baseURL}/`)) throw new Error(`${url} is not the server`);
  return send(url, options);
};
const model = createOpenAI({ baseURL, apiKey: "unused" })("needle-350m");
const person = z.object({ name: z.string(), age: z.int(), email: z.string().nullable(), phone: z.string().optional() });
const report = z.object({ city: z.string(), celsius: z.int() });

async function tryOut(generate) {
  const made = [], messages = [];
  const noting = (description, fields, result) =>
    tool({ description, inputSchema: z.object(fields), execute: input => (made.push(input), result) });
  const tools = {
    get_weather: noting("Get the current weather for a city.", { city: z.string() }, { celsius: 31 }),
    set_timer: noting("Start a countdown timer.", { minutes: z.int() }, "started"),
  };
  const loop = { model, tools, stopWhen: stepCountIs(5) };
  async function say(content) {
    messages.push({ role: "user", content });
    const result = await generate({ ...loop, messages: [...messages] });
    messages.push(...await result.responseMessages);
    return result.text;
  }
  const fill = async (schema, prompt, options) =>
    (await generate({ model, prompt, output: Output.object({ schema }), ...options })).output;
  return {
    answer: await say("what is the weather in Lagos"),
    question: await say("start a timer"),
    made: (await say("12"), [...made]),
    person: await fill(person, "Amara Obi is 34"),
    report: await fill(report, "what is the weather in Lagos", loop),
    lacking: await fill(person, "Her name is Amara Obi").catch(error => [error.name, error.text]),
  };
}

console.log(JSON.stringify([await tryOut(generateText), await tryOut(streamText)]));
