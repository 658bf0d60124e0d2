// How a view changes things: in the game, and on the page.

import { Refusal, post } from "./api.js";
import { h } from "./dom.js";

const NOTICE_MS = 4000;
/** @type {{text: string, isError: boolean} | null} */
let notice = null;
let noticeTimer = 0;

/** Draws what was fetched again. */
export const redraw = () => void dispatchEvent(new Event("redraw"));
/** Fetches anew, and draws. */
export const refresh = () => void dispatchEvent(new Event("refresh"));

/** An error stays until it is dismissed. @param {string | null} text @param {boolean} [isError] */
export function tell(text, isError = false) {
  notice = text === null ? null : { text, isError };
  clearTimeout(noticeTimer);
  if (notice && !isError) noticeTimer = setTimeout(() => tell(null), NOTICE_MS);
  redraw();
}

/**
 * Resolves to the reply, or to null once the user is told why there is none.
 * @param {string} route @param {import("./api.js").Arguments} values
 * @param {string | ((reply: any) => string)} [done]
 */
export async function act(route, values, done) {
  try {
    const reply = await post(route, values);
    tell(typeof done === "function" ? done(reply) : (done ?? null));
    return reply;
  } catch (error) {
    tell(error instanceof Refusal ? error.message : "The game did not answer.", true);
    return null;
  } finally {
    refresh();
  }
}

export const noticeBoard = () =>
  h("div.notices", { role: "status" },
    notice && h("div.notice", { class: notice.isError && "error" },
      h("span", null, notice.text),
      h("button.plain", { onclick: () => tell(null), "aria-label": "Dismiss" }, "✕")));
