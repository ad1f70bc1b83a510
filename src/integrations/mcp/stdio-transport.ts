import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { LineSplitter } from "../../platform/jsonl.ts";
import type { Child } from "../../protocol/services/children.ts";

const messageByteLimit = 64 * 1024 * 1024;

/** The SDK's own transport starts the server itself, which would let it outlive a killed zi. */
export const stdioTransport = ({ stdin, stdout }: Child): Transport => {
  const splitter = new LineSplitter();
  const receive = (chunk: Buffer) => {
    for (const line of splitter.push(chunk)) {
      try {
        transport.onmessage?.(deserializeMessage(line.toString()));
      } catch (error) {
        // Servers do print banners to stdout.
        transport.onerror?.(error as Error);
      }
    }
    if (splitter.pendingBytes > messageByteLimit) stdout.destroy();
  };
  const transport: Transport = {
    start: async () => void stdout.on("data", receive).on("close", () => transport.onclose?.()),
    send: async (message) => void stdin.write(serializeMessage(message)),
    close: async () => {
      stdin.end();
      transport.onclose?.();
    },
  };
  return transport;
};
