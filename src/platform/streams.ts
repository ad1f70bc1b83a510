import type { Readable } from "node:stream";

/** A stream's bytes, cut off soon after `maxBytes`. */
export const readBytes = async (stream: Readable, maxBytes: number): Promise<Buffer> => {
  const chunks: Array<Buffer> = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return Buffer.concat(chunks);
};
