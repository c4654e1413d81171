// wavedeck loads this extension into pi. While pi obeys a Retry-After header, which can take hours, it shows only
// "Working...". The extension shows the reason there instead. It changes no request and no response.
export default function (pi) {
  // wavedeck defines trusted at the end of this file.
  pi.on("project_trust", () => ({ trusted }));

  let ui;
  pi.on("agent_start", (_event, context) => { ui = context.ui; });
  pi.on("agent_end", () => ui?.setWorkingMessage());

  // pi's own events come only after the retries. After /new, pi loads the extension again.
  const original = Symbol.for("wavedeck.fetch");
  globalThis[original] ??= globalThis.fetch;
  let shown = false;
  globalThis.fetch = async (...args) => {
    if (shown) {
      shown = false;
      ui.setWorkingMessage();
    }
    const response = await globalThis[original](...args);
    const seconds = Number(response.headers.get("retry-after"));
    if (ui && !response.ok && seconds > 0) {
      shown = true;
      ui.setWorkingMessage(`Request refused with HTTP ${response.status}; retrying in ${seconds}s`);
    }
    return response;
  };
}
