import "./jitless";

import { mount } from "svelte";

import Inspector from "./Inspector.svelte";
import "./inspector.css";
import { start } from "./feed";

mount(Inspector, { target: document.body });
start();
