import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { endpointHeaders } from "../endpoint.ts";
import { clientOptions, leanResponse } from "../wire/sdk.ts";
import { ProviderFailure, type Target, type Wire } from "../wire/wire.ts";
import { messagesEncoder } from "./request.ts";
import { messagesDecoder } from "./stream.ts";

class Client extends BaseAnthropic {
  protected override makeStatusError(status: number, json: object, text: string | undefined, headers: Headers): never {
    throw new ProviderFailure(json ?? text, status, headers);
  }
}

const betaHeader = (target: Target): Readonly<Record<string, string>> => {
  if (!target.facts.traits?.includes("bound")) return {};
  const betas = [endpointHeaders(target)["anthropic-beta"], "thinking-binding-controls-2026-08-01"];
  return { "anthropic-beta": betas.filter(Boolean).join(",") };
};

export const makeWire = (target: Target): Wire => {
  const client = new Client({ ...clientOptions(target, betaHeader(target)), openTelemetry: false });
  return {
    encode: messagesEncoder(target),
    post: (body, signal) => leanResponse(client.post("/v1/messages", { body, signal })),
    decoder: messagesDecoder,
  };
};
