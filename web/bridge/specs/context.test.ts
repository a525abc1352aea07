import type { McpUiStyles } from "@modelcontextprotocol/ext-apps";
import { expect, test, vi } from "vitest";

import { connected, delivered, success } from "./host";

test("the document follows the host's theme, locale and variables", async () => {
  const { view, host } = await connected({ context: { theme: "dark", locale: "de-DE" } });
  const root = document.documentElement;
  expect([root.dataset.theme, root.lang]).toEqual(["dark", "de-DE"]);

  const variables = { "--color-text-primary": "navy" } as McpUiStyles;
  await host.sendHostContextChange({ theme: "light", styles: { variables } });
  await delivered();

  expect(view.context).toMatchObject({ theme: "light", locale: "de-DE" });
  expect(root.dataset.theme).toBe("light");
  expect(root.style.getPropertyValue("--color-text-primary")).toBe("navy");
});

test("only a mode that both the manifest and the host allow is asked for", async () => {
  const { view, host } = await connected({
    context: { availableDisplayModes: ["inline", "fullscreen", "pip"] },
  });
  const asked = (host.onrequestdisplaymode = vi.fn(async ({ mode }) => ({ mode })));

  expect(await view.requestDisplayMode("pip")).toBe("inline");
  expect(await view.requestDisplayMode("fullscreen")).toBe("fullscreen");
  expect(asked).toHaveBeenCalledOnce();

  await host.sendHostContextChange({ availableDisplayModes: ["inline"] });
  await delivered();
  expect(view.displayModes).toEqual(["inline"]);
});

test("links, messages and model context say whether the host took them", async () => {
  const { view, host } = await connected({
    capabilities: { openLinks: {}, updateModelContext: {} },
  });
  host.onopenlink = async ({ url }) => ({ isError: url.includes("blocked") });
  const told = (host.onupdatemodelcontext = vi.fn(async (_: unknown) => ({})));
  const said = (host.onmessage = vi.fn(async () => ({})));

  expect(await view.openLink("https://harbour.example")).toBe(true);
  expect(await view.openLink("https://blocked.example")).toBe(false);
  expect(await view.updateModelContext("Berth A4", { berth: "A4" })).toBe(true);
  expect(await view.sendMessage("Book it")).toBe(false);
  expect(told.mock.calls[0]?.[0]).toMatchObject({ structuredContent: { berth: "A4" } });
  expect(said).not.toHaveBeenCalled();
});

test("state is saved by teardown, and comes back only for its own viewUUID", async () => {
  async function shown(viewUUID: string) {
    const onTeardown = vi.fn();
    const { view, host } = await connected({ onTeardown });
    await host.sendToolResult(success({ berths: ["A4"] }, { viewUUID }));
    await delivered();
    return { page: view.remember("page", 0), host, onTeardown };
  }
  const first = await shown("one");

  first.page.current = 3;
  await first.host.teardownResource({});

  expect(first.onTeardown).toHaveBeenCalledOnce();
  expect((await shown("one")).page.current).toBe(3);
  expect((await shown("two")).page.current).toBe(0);
});

test("a host that keeps view state gets it", async () => {
  const { view, host } = await connected({
    capabilities: { viewState: { maxBytes: 1024 } },
    context: { viewState: { page: 2 } },
  });
  const saved = (host.onsetviewstate = vi.fn(async (_: unknown) => ({})));
  expect(view.remember("page", 0).current).toBe(2);

  view.remember("query", "").current = "Leith";

  await vi.waitUntil(() => saved.mock.calls.length, 30_000);
  expect(saved.mock.calls[0]?.[0]).toEqual({ state: { page: 2, query: "Leith" } });
});
