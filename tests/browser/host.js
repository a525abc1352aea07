// The least that a host does, around the official AppBridge. The test gives it `mcp`, which sends a
// request to the real server, and `ownForm`, which stands for the form that a stock host shows.

import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";
import * as z from "zod/v4";

const frame = document.querySelector("iframe");
const capabilities = { serverTools: {}, openLinks: {} };
let bridge;
let context;
let undelivered;

/** Settles when the App has finished its handshake. */
async function open(url, hostContext) {
  await bridge?.close();
  context = hostContext;
  bridge = new AppBridge(null, { name: "tests", version: "1" }, capabilities, { hostContext });
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.oncalltool = ({ name, arguments: input }) => call(name, input);
  const answers = z.object({
    taskId: z.string(),
    inputResponses: z.record(z.string(), z.unknown()),
  });
  bridge.setNotificationHandler(
    "ui/notifications/elicitation-response",
    { params: answers },
    (sent) =>
      window.mcp("tasks/update", sent).catch(({ message }) => {
        undelivered = Object.fromEntries(Object.keys(sent.inputResponses).map((k) => [k, message]));
      }),
  );
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.src = url;
  await initialized;
}

async function call(name, input) {
  let result = await window.mcp("tools/call", { name, arguments: input });
  while (result.resultType === "input_required") {
    const { requestState, inputRequests } = result;
    const inputResponses = await window.ownForm(inputRequests);
    result = await window.mcp("tools/call", {
      name,
      arguments: input,
      requestState,
      inputResponses,
    });
  }
  return result.resultType === "task" ? follow(result.taskId) : result;
}

async function follow(taskId) {
  const appAnswers = bridge.getAppCapabilities().experimental?.["dockyard/tasks"]?.answers;
  for (let task; ;) {
    task = await window
      .mcp("tasks/get", { taskId })
      .catch(({ message }) => ({ ...task, outage: message }));
    const { status, statusMessage, inputRequests, result, outage, _meta } = task;
    const fraction = _meta?.["dockyard/fraction"];
    const params = {
      taskId,
      status,
      statusMessage,
      fraction,
      outage,
      undelivered,
      ...(appAnswers && { inputRequests }),
    };
    undelivered = undefined;
    await bridge.notification({ method: "ui/notifications/task-progress", params });
    if (status === "completed") return result;
    if (status === "failed" || status === "cancelled") throw new Error(statusMessage);
    if (inputRequests && !appAnswers) {
      await window.mcp("tasks/update", {
        taskId,
        inputResponses: await window.ownForm(inputRequests),
      });
    }
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

window.host = {
  open,
  sendInput: (input) => bridge.sendToolInput({ arguments: input }),
  sendResult: (result) => bridge.sendToolResult((window.host.result = result)),
  run: async (name, input) => window.host.sendResult(await call(name, input)),
  change: (changed) => bridge.setHostContext((context = { ...context, ...changed })),
  teardown: () => bridge.teardownResource({}),
};
