import type { Api } from "../script.ts";
import { chat } from "./chat.ts";
import { messages } from "./messages.ts";
import { responses } from "./responses.ts";
import type { Wire } from "./wire.ts";

export const wires: Readonly<Record<Api, Wire>> = {
  "openai-chat": chat,
  "openai-responses": responses,
  "anthropic-messages": messages,
};
