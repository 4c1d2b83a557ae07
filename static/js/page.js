// What every page does.
import "./controls.js";
import "./inbox.js";
import "./sidebar.js";
import { connect } from "./live.js";
import { localiseTimes } from "./times.js";

localiseTimes(document);
document.addEventListener("htmx:afterSwap", () => localiseTimes(document));
// Once every module of the page has added its listeners.
document.addEventListener("DOMContentLoaded", connect);
