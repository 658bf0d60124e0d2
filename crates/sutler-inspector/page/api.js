// The game's routes.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Arguments */

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A game that is paused in a debugger accepts connections and never answers. */
const STATUS_PATIENCE_MS = 5000;
let token = "";

/** Leaves out what is empty. @param {Arguments} values */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** @param {string} route @param {Arguments} [values] */
export const address = (route, values = {}) => `/api/${route}${query(values)}`;

/** @param {string} url @param {RequestInit} [request] */
export async function ask(url, request) {
  const reply = await fetch(url, request);
  if (!reply.ok) throw new Refusal(reply.status, (await reply.json()).error);
  return reply;
}

/** @param {string} route @param {Arguments} [values] @returns {Promise<any>} */
export const get = async (route, values) => (await ask(address(route, values))).json();

/** @param {string} route @param {Arguments} [values] @returns {Promise<any>} */
export async function post(route, values = {}) {
  const headers = { "Content-Type": "application/json", "Sutler-Token": token };
  return (await ask(address(route), { method: "POST", headers, body: JSON.stringify(values) })).json();
}

/** Also learns the token, which is new in each run of the game. @returns {Promise<Status>} */
export async function getStatus() {
  const status = await (await ask(address("status"), { signal: AbortSignal.timeout(STATUS_PATIENCE_MS) })).json();
  token = status.token;
  return status;
}

/** Null for what the game does not have. @param {string} route @param {Arguments} values */
export const find = (route, values) =>
  get(route, values).catch((error) => {
    if (error instanceof Refusal && error.status === 404) return null;
    throw error;
  });

/** @param {Named} asset */
export const naming = ({ kind, descriptor }) => ({ kind, descriptor });
