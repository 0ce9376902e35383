/** Bad news stays long enough to be read. @param {string} message @param {boolean} well */
export const toastOf = (message, well) => ({
  message,
  variant: well ? "success" : "error",
  duration: well ? 6000 : 20_000,
})

/** Nobody is waiting for it, so it stays a while. @param {string} message */
export const newsOf = (message) => ({ message, variant: "info", duration: 12_000 })
