// A model server that speaks Anthropic's Messages API and OpenAI's Responses API, and records what it is asked.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { text as readText } from "node:stream/consumers";
import { until } from "./until.mjs";

/** The authority that signed the server's certificate. */
export const AUTHORITY = "/opt/tls/ca.pem";
/** The answer to every turn. */
export const REPLY = "The mock model has answered.";
const TITLE = JSON.stringify({ title: "Mock title" });

const texts = (content) => (typeof content === "string" ? [content] : content.flatMap((block) => block.text ?? []));
const strings = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap((inner) => strings(inner));

const APIS = {
  "/v1/messages": {
    isTurn: (body) => body.tools?.length > 0,
    history: (body) => body.messages,
    events: (text, { model }) => [
      {
        type: "message_start",
        message: {
          id: `msg_${randomUUID()}`,
          type: "message",
          role: "assistant",
          model,
          content: [],
          usage: { input_tokens: 100, output_tokens: 1 },
        },
      },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 10 } },
      { type: "message_stop" },
    ],
  },
  "/v1/responses": {
    isTurn: (body) => !body.text?.format,
    history: (body) => body.input,
    events: (text, _body, id = randomUUID()) => [
      { type: "response.created", response: { id: `resp_${id}` } },
      {
        type: "response.output_item.done",
        item: { id: `msg_${id}`, type: "message", role: "assistant", content: [{ type: "output_text", text }] },
      },
      {
        type: "response.completed",
        response: { id: `resp_${id}`, usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 } },
      },
    ],
  },
};

/** The user's side of `history` since the model last spoke, with any context that the agent added to it. */
function newestPrompt(history) {
  const unanswered = history.slice(history.findLastIndex(({ role }) => role === "assistant") + 1);
  return unanswered.flatMap(({ role, content }) => (role === "user" ? texts(content) : [])).join("\n");
}

export class Model {
  /** Every request, oldest first, as `{ method, path, headers, body }`. */
  requests = [];
  /** The requests that were turns of a conversation, not side jobs such as titles. Each also has its `prompt`. */
  turns = [];
  /** Called as each turn arrives, while its agent is still waiting. A promise that it returns delays the answer. */
  onTurn = () => {};

  #server = createServer(
    { key: readFileSync("/opt/tls/localhost.key"), cert: readFileSync("/opt/tls/localhost.pem") },
    // An agent that is stopped halfway through a request has asked nothing.
    (request, response) =>
      readText(request).then(
        (text) => this.#answer(request, text, response),
        () => {},
      ),
  );

  static async start() {
    const model = new Model();
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    return model;
  }

  get url() {
    return `https://localhost:${this.#server.address().port}`;
  }

  /** The turns whose newest prompt holds `text`. */
  prompted(text) {
    return this.turns.filter(({ prompt }) => prompt.includes(text));
  }

  /** The turns that hold `text` anywhere: in the instructions, the history or the newest prompt. */
  carrying(text) {
    return this.turns.filter(({ body }) => strings(body).some((string) => string.includes(text)));
  }

  /** Resolves to the first turn whose newest prompt holds `text`. */
  waitForPrompt(text) {
    return until(
      () => this.prompted(text)[0],
      () => `the prompt "${text}" in ${this.turns.length} turns`,
    );
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  async #answer({ method, url, headers }, text, response) {
    const [path] = url.split("?");
    const body = text ? JSON.parse(text) : undefined;
    const request = { method, path, headers, body };
    this.requests.push(request);

    if (method === "HEAD") return response.end();
    if (path === "/v1/messages/count_tokens") {
      return response.setHeader("content-type", "application/json").end(JSON.stringify({ input_tokens: 100 }));
    }
    const api = body && APIS[path];
    if (!api) return response.writeHead(404).end();

    const isTurn = api.isTurn(body);
    if (isTurn) this.turns.push({ ...request, prompt: newestPrompt(api.history(body)) });
    if (isTurn) await this.onTurn();
    response.setHeader("content-type", "text/event-stream");
    for (const event of api.events(isTurn ? REPLY : TITLE, body)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }
}
