// Runs in an App's frame before the App does, and tells the inspector what only the frame can see.
{
  const report = (dockyardFault) => parent.postMessage({ dockyardFault }, "*");
  addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) => {
    // Zod, which the official App uses, tries `eval` and does without. An uncaught one is an error.
    if (blockedURI !== "eval") report({ directive: effectiveDirective, blocked: blockedURI });
  });
  addEventListener("error", ({ message, error, filename, lineno, colno }) => {
    // That one means only that a resize is left for the next frame.
    if (message.startsWith("ResizeObserver loop")) return;
    report({ thrown: message, stack: `${error?.stack}\n${filename}:${lineno}:${colno}` });
  });
  addEventListener("unhandledrejection", ({ reason }) => {
    report({ thrown: String(reason), stack: String(reason?.stack) });
  });

  // The sandbox stops a form before any event fires, so each way of submitting one is watched.
  const reportForm = (form) => {
    const name = form.getAttribute("id") ?? form.getAttribute("name");
    report({ form: name ? `the <form> \`${name}\`` : "a <form>", stack: new Error().stack });
  };
  const unlessPrevented = (event, form) => {
    if (form) setTimeout(() => event.defaultPrevented || reportForm(form));
  };
  const submits = (control) => control.type === "submit" || control.type === "image";
  const onclick = (event) => unlessPrevented(event, event.composedPath().find(submits)?.form);
  const onkeydown = (event) => {
    const [{ form, localName }] = event.composedPath();
    if (event.key !== "Enter" || event.isComposing || localName !== "input") return;
    // With a submit button Enter clicks it. Without one, it submits only a form of one field.
    const fields = form?.querySelectorAll(
      "input:not([type=checkbox], [type=radio], [type=hidden])",
    );
    if (fields?.length === 1 && ![...form.elements].some(submits)) unlessPrevented(event, form);
  };
  addEventListener("click", onclick, true);
  addEventListener("keydown", onkeydown, true);
  HTMLFormElement.prototype.submit = HTMLFormElement.prototype.requestSubmit = function () {
    reportForm(this);
  };
}
