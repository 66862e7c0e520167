// Prints what OpenAI's Node client makes of a plain call, a stream, its own tool loop and an error.
import OpenAI from "openai";

const client = new OpenAI({ baseURL: process.argv[2], apiKey: "unused", maxRetries: 0 });
const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const weather = { name: "get_weather", description: "Get the current weather for a city.", parameters };
const request = {
  model: (await client.models.list()).data[0].id,
  messages: [{ role: "user", content: "what is the weather in Lagos" }],
  tools: [{ type: "function", function: weather }],
};
const callsOf = reply => reply.choices[0].message.tool_calls.map(call => [call.function.name, JSON.parse(call.function.arguments)]);
const runnable = { ...weather, parse: JSON.parse, function: ({ city }) => ({ city, celsius: 31 }) };

console.log(JSON.stringify({
  plain: callsOf(await client.chat.completions.create(request)),
  streamed: callsOf(await client.chat.completions.stream(request).finalChatCompletion()),
  answer: await client.chat.completions.runTools({ ...request, tools: [{ type: "function", function: runnable }] }).finalContent(),
  error: await client.chat.completions.create({ ...request, messages: [] }).catch(error => [error.status, error.param]),
}));
