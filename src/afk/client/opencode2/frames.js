// opencode 2 shows all of a message's text. So the text is the user's words, and the frame is
// stored in the message's metadata and takes their place in each call of the model.

/** @import { Offer } from "../types.js" */

/** @param {Offer} offer */
export function textAndFrame({ texts, shown }) {
  const frame = texts.join("\n\n")
  return shown ? { text: shown, metadata: { afkFrame: frame } } : { text: frame }
}

/** @param {{messages: any[]}} call */
export function restoreFrames({ messages }) {
  for (const { metadata, content } of messages)
    if (metadata?.afkFrame) content[0] = { ...content[0], text: metadata.afkFrame }
}
