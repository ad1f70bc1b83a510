import type * as Acp from "@agentclientprotocol/sdk";
import * as Effect from "effect/Effect";
import { ZiError } from "../../protocol/errors.ts";
import { type InputBlock, textBlock } from "../../protocol/messages.ts";
import type { Prompt } from "../../protocol/services/session.ts";
import { toAttachment } from "../attachments.ts";

const attachmentOf = (block: Acp.ContentBlock): Effect.Effect<InputBlock, ZiError> => {
  if (block.type === "resource_link") return Effect.succeed(textBlock(`The user refers to ${block.uri}`));
  if (block.type === "image") return toAttachment("an image", Buffer.from(block.data, "base64"));
  if (block.type !== "resource")
    return new ZiError({ code: "invalid_input", message: `zi takes no ${block.type} input.` });
  const { resource } = block;
  return toAttachment(
    resource.uri,
    "text" in resource ? Buffer.from(resource.text) : Buffer.from(resource.blob, "base64"),
  );
};

export const toPrompt = (blocks: ReadonlyArray<Acp.ContentBlock>): Effect.Effect<Prompt, ZiError> =>
  Effect.map(
    Effect.forEach(
      blocks.filter(({ type }) => type !== "text"),
      attachmentOf,
    ),
    (attachments) => ({
      // An editor splits a sentence around each mention, which must keep its place in it.
      text: blocks
        .map((block) => (block.type === "text" ? block.text : block.type === "resource_link" ? block.name : ""))
        .join(""),
      attachments,
    }),
  );
