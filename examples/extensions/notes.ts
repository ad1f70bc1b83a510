// A command with state. `/note TEXT` stores a note with the session, and `/note` lists them, also after a resume.
import type { ExtensionApi } from "zi/extension";

export default (zi: ExtensionApi) => {
  zi.registerCommand({
    name: "note",
    description: "Keep a note with this session, or list the notes",
    execute: async (text) => {
      if (text.trim() !== "") await zi.appendEntry("note", text.trim());
      const notes = zi.getSessionEntries("note").map(({ data }, index) => `${index + 1}. ${data}`);
      return notes.join("\n") || "No notes yet.";
    },
  });
};
