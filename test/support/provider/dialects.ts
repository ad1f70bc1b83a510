/** Where a provider departs from the plain form of its API. */
export interface Quirks {
  /** Top-level fields beyond the API's own. */
  readonly accepts?: readonly string[];
  /** Top-level fields of the API that this provider rejects. */
  readonly refuses?: readonly string[];
  /** Fields of a Chat Completions message that this provider rejects. */
  readonly refusesInMessages?: readonly string[];
  /** The Chat Completions field that carries thinking. */
  readonly reasoningField?: string;
  readonly callId?: RegExp;
  readonly rejectionStatus?: number;
}

const reasoningFields = ["reasoning", "reasoning_content", "reasoning_details"];
const maxCompletionTokens = "max_completion_tokens";

const table = {
  generic: {},
  openai: { refuses: ["max_tokens"], refusesInMessages: reasoningFields },
  google: { refuses: ["store"], accepts: ["extra_body"] },
  openrouter: { accepts: ["reasoning", "provider", "usage", "cache_control"], reasoningField: "reasoning" },
  deepseek: { accepts: ["thinking"], refuses: ["store", maxCompletionTokens] },
  groq: { refusesInMessages: ["reasoning_content", "reasoning_details"], reasoningField: "reasoning" },
  xai: { refuses: ["prompt_cache_retention"] },
  mistral: {
    refuses: ["store", maxCompletionTokens, "stream_options"],
    refusesInMessages: reasoningFields,
    callId: /^[A-Za-z0-9]{9}$/,
    rejectionStatus: 422,
  },
  cerebras: { refuses: ["store"], refusesInMessages: ["reasoning_content"], reasoningField: "reasoning" },
  together: { accepts: ["reasoning"], refuses: [maxCompletionTokens], reasoningField: "reasoning" },
  fireworks: {},
  moonshot: { accepts: ["thinking"], refuses: [maxCompletionTokens] },
  zai: { accepts: ["thinking", "tool_stream"], refuses: [maxCompletionTokens] },
  ollama: { reasoningField: "reasoning" },
  "llama.cpp": { accepts: ["chat_template_kwargs", "thinking_budget_tokens"] },
  lmstudio: {},
  vllm: { accepts: ["chat_template_kwargs", "thinking_token_budget"], reasoningField: "reasoning" },
} satisfies Record<string, Quirks>;

export type Dialect = keyof typeof table;
export const quirks: Readonly<Record<Dialect, Quirks>> = table;
