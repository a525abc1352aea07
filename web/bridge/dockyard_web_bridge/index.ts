export { ToolCall, ToolFailure } from "./call.svelte";
export type { CallState } from "./state";
export type { Question, Task, TaskProgress } from "./task.svelte";
export { View, type Declared, type Requested, type Shown, type ViewOptions } from "./view.svelte";
