// wavedeck loads this extension into pi. It changes no request and no response.
export default function (pi) {
  // wavedeck defines trusted at the end of this file.
  pi.on("project_trust", () => ({ trusted }));

  // pi never shows a Retry-After header. Some versions obey it for hours, and show only "Working...". Others give up.
  let ui;
  let seconds = 0;
  pi.on("agent_start", (_event, context) => { ui = context.ui; });
  pi.on("agent_end", () => ui?.setWorkingMessage());
  pi.on("message_end", ({ message }) => {
    if (seconds > 0 && message.errorMessage) {
      return { message: { ...message, errorMessage: message.errorMessage.replace(/$/m, ` (try again in ${seconds}s)`) } };
    }
  });

  // pi's own events come only after the retries. After /new, pi loads the extension again.
  const original = Symbol.for("wavedeck.fetch");
  globalThis[original] ??= globalThis.fetch;
  globalThis.fetch = async (...args) => {
    if (seconds > 0) {
      seconds = 0;
      ui.setWorkingMessage();
    }
    const response = await globalThis[original](...args);
    if (ui && !response.ok) {
      seconds = Number(response.headers.get("retry-after"));
    }
    if (seconds > 0) {
      ui.setWorkingMessage(`Request refused with HTTP ${response.status}; retrying in ${seconds}s`);
    }
    return response;
  };
}
