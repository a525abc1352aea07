import { fireEvent, render, screen } from "@testing-library/svelte";
import { mount, unmount } from "svelte";
import { expect, onTestFinished, test, vi } from "vitest";

import { FieldDiff, JsonInspector, MetricCard, Sparkline } from "../dockyard_web_ui";
import Page from "./Page.svelte";

const shownState = () => document.querySelector<HTMLElement>("[data-dy-state]")?.dataset.dyState;
const READY = { status: "ready" as const, data: { names: ["A4", "B2"] } };

test.each([
  [{ status: "loading", message: "Reserving" }, "Reserving"],
  [{ status: "empty" }, "No berths"],
  [{ status: "error", message: "No tide." }, "No tide."],
  [{ status: "permission", message: "Crew only." }, "Crew only."],
  [READY, "A4 and B2"],
] as const)("a page names and draws %j", (state, text) => {
  render(Page, { state });

  expect(shownState()).toBe(state.status);
  expect(document.body.textContent).toContain(text);
});

test("data that cannot be drawn is an error with a retry, until other data comes", async () => {
  const reportError = vi.fn();
  vi.stubGlobal("reportError", reportError);
  const onretry = vi.fn();
  const { rerender } = render(Page, { state: { status: "ready", data: {} as never }, onretry });

  await fireEvent.click(await screen.findByRole("button", { name: "Retry" }));
  expect([shownState(), onretry.mock.calls.length]).toEqual(["error", 1]);
  expect(reportError).toHaveBeenCalledExactlyOnceWith(expect.any(TypeError));

  await rerender({ state: READY });
  expect(shownState()).toBe("ready");
});

test("a crash shows though the state is a new object at each read", async () => {
  vi.stubGlobal("reportError", () => {});
  const props = {
    get state() {
      return { status: "ready" as const, data: {} as never };
    },
  };
  const page = mount(Page, { target: document.body, props });
  onTestFinished(() => unmount(page));

  await screen.findByText(/could not be shown/);

  expect(shownState()).toBe("error");
});

test.each([
  [0.1, "higher", "success"],
  [0.1, "lower", "danger"],
  [-0.1, "lower", "success"],
  [0, "higher", "neutral"],
] as const)("a change of %d where %s is better is %s", (delta, better, tone) => {
  render(MetricCard, { value: 1, delta, better });

  expect(document.querySelector<HTMLElement>("[data-dy-tone]")?.dataset.dyTone).toBe(tone);
});

test("a flat trend is a level line", () => {
  render(Sparkline, { values: [5, 5] });

  expect(document.querySelector("polyline")?.getAttribute("points")).toBe(
    "0.00,47.50 100.00,47.50",
  );
});

test("a diff does not round its difference away", () => {
  render(FieldDiff, { label: "Rate", current: 1.001, proposed: 1.004 });

  expect(document.body.textContent).toMatch(/Current: 1.001\s+New: 1.004/);
});

test("a long list is inspected a hundred members at a time", async () => {
  render(JsonInspector, { value: Array.from({ length: 5000 }, () => "berth") });
  expect(screen.getAllByText('"berth"')).toHaveLength(100);

  await fireEvent.click(screen.getByText(/Show more/));

  expect(screen.getAllByText('"berth"')).toHaveLength(200);
});
