/** Bad news stays long enough to be read. @param {string} message @param {boolean} well */
export const toastOf = (message, well) => ({
  message,
  variant: well ? "success" : "error",
  duration: well ? 6000 : 20_000,
})
