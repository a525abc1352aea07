// Runs in an App's frame before the App does, and tells the inspector what only the frame can see.
{
  const report = (dockyardFault) => parent.postMessage({ dockyardFault }, "*");
  addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) => {
    // Zod, which the official App uses, tries `eval` and does without. An uncaught one is an error.
    if (blockedURI !== "eval") report({ directive: effectiveDirective, blocked: blockedURI });
  });
  addEventListener("error", ({ message }) => {
    // That one means only that a resize is left for the next frame.
    if (!message.startsWith("ResizeObserver loop")) report({ thrown: message });
  });
  addEventListener("unhandledrejection", ({ reason }) => report({ thrown: String(reason) }));
}
