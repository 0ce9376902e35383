// opencode answers a hook's error with "Unexpected server error", but sends a thrown response of
// its HTTP library, Effect, as it is.

/** An error that is also that response. @param {string} message @param {boolean} well */
export function commandResponse(message, well) {
  const contentType = "application/json"
  const body = new TextEncoder().encode(JSON.stringify({ name: "UnknownError", data: { message } }))
  return Object.assign(new Error(message), {
    "~effect/http/HttpServerResponse": true,
    status: well ? 204 : 400,
    headers: well ? {} : { "content-type": contentType },
    cookies: { cookies: {} },
    body: well
      ? { _tag: "Empty" }
      : { _tag: "Uint8Array", body, contentType, contentLength: body.length },
  })
}
