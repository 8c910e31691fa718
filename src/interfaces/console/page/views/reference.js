// `/openapi.json`, for people.

import { api } from "../api.js";
import { caller } from "../caller.js";
import { h } from "../dom.js";
import { words } from "../format.js";
import { badge, card, heading, withCode } from "../parts.js";

/**
 * @import { Content } from "../dom.js"
 * @typedef {import("zod").core.JSONSchema.BaseSchema} Schema
 * @typedef {{ content?: Record<string, { schema: Schema, examples?: Record<string, { value: unknown }> }> }} Body
 * @typedef {object} Operation
 * @property {string} path
 * @property {string} method
 * @property {string} operationId
 * @property {string} summary
 * @property {string} description
 * @property {{ name: string, in: string, required: boolean, schema: Schema }[]} parameters
 * @property {Body} [requestBody]
 * @property {Record<string, Body>} responses
 */

/** @type {Record<string, string>} */
const METHOD_TONES = { get: "info", post: "good", put: "warning", patch: "warning", delete: "bad" };
const LIMITS = Object.entries({
  minimum: "from",
  maximum: "up to",
  maxLength: "length up to",
  maxItems: "length up to",
  default: "default",
});

/** It cannot change while the server runs. @type {Content} */
let page;

export async function referenceView() {
  return page ??= pageOf(await (await api.request("/openapi.json")).json());
}

/** @param {{ info: { description: string }, paths: Record<string, Record<string, Operation>> }} document */
function pageOf({ info, paths }) {
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method }))
  );
  const firstCalls = operations.filter(({ operationId }) => ["add", "recall"].includes(operationId));
  const groups = Map.groupBy(operations, ({ path }) => path.split("/").length > 4 ? path.split("/")[3] : "others");
  return [
    heading(
      "API reference",
      "Made from the schemas that check requests",
      !caller.key && h("a.button", { href: "/openapi.json" }, "openapi.json"),
    ),
    card(
      "First calls",
      info.description.split("\n\n").map((paragraph) => h("p", withCode(paragraph))),
      h("p.muted", caller.key ? "This server has keys." : "This server has no keys, so the header can be left out."),
      firstCalls.map((operation) => h("pre.first", examplesOf(operation)[0].command)),
    ),
    [...groups].map(([name, members]) => [h("h3", words(name)), h(".card.flush", members.map(operationEntry))]),
  ];
}

/** @param {Operation} operation */
function operationEntry(operation) {
  const { path, method, summary, description, parameters, requestBody, responses } = operation;
  const successes = Object.keys(responses).filter((status) => status !== "default");
  const inputs = [
    ...parameters.map(({ name, schema, required }) => fieldEntry(name, schema, required)),
    ...fieldsOf(schemaOf(requestBody)),
  ];
  return h(
    "details.operation",
    h(
      "summary",
      badge(method.toUpperCase(), METHOD_TONES[method]),
      h("code", path),
      h("span.muted", withCode(summary)),
    ),
    h(
      ".stack",
      h("p.muted", description),
      examplesOf(operation).map(({ name, command }) => [h("h3", name), h("pre", command)]),
      h(
        ".columns",
        h("", h("h3", "Request"), inputs.length > 0 ? inputs : h("p.muted", "Nothing")),
        h("", h("h3", `Response ${successes.join(" or ")}`), fieldsOf(schemaOf(responses[successes[0]]))),
      ),
    ),
  );
}

/** Commands for a shell. Where the document has no example, one names the required fields. @param {Operation} operation */
function examplesOf({ path, method, parameters, requestBody }) {
  const [type, body] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  const query = parameters.filter((one) => one.required && one.in === "query").map(({ name }) => `${name}=<${name}>`);
  const url = `${location.origin}${path.replace(/\{(\w+)\}/g, "<$1>")}${query.length > 0 ? `?${query.join("&")}` : ""}`;
  const required = body?.schema.required ?? [];
  const outline = { Outline: { value: Object.fromEntries(required.map((name) => [name, `<${name}>`])) } };
  return Object.entries(body?.examples ?? outline).map(([name, { value }]) => {
    const data = type === "application/json"
      ? ["-H 'Content-Type: application/json'", `-d '${JSON.stringify(value)}'`]
      : required.map((name) => `-F '${name}=${name === "file" ? "@" : ""}<${name}>'`);
    const lines = [`curl -X ${method.toUpperCase()} '${url}'`, '-H "Authorization: Bearer $EVEROS_API_KEY"', ...data];
    return { name, command: lines.join(" \\\n  ") };
  });
}

/** @param {Body | undefined} body @returns {Schema} */
function schemaOf(body) {
  return Object.values(body?.content ?? {})[0]?.schema ?? {};
}

/** @param {Schema} schema @returns {Schema[]} */
function alternativesOf(schema) {
  return (schema.anyOf ?? schema.oneOf)?.flatMap(alternativesOf) ?? [schema];
}

/** @param {Schema} schema */
function itemsOf({ items }) {
  return /** @type {Schema} */ (items ?? {});
}

/** The fields of an object or of a list's items. Those of a union are set out by alternative. @param {Schema} schema @returns {Content[]} */
function fieldsOf(schema) {
  const alternatives = alternativesOf(schema).filter(({ type }) => type !== "null");
  if (alternatives.length > 1) {
    const described = alternatives.map((alternative) => ({ type: typeOf(alternative), fields: fieldsOf(alternative) }));
    if (described.every(({ fields }) => fields.length === 0)) return [];
    return described.map(({ type, fields }, at) =>
      h(".field", h("i.muted", `${at ? "or" : "either"} ${type}`), fields)
    );
  }
  const [only = {}] = alternatives;
  if (only.items) return fieldsOf(itemsOf(only));
  return Object.entries(only.properties ?? {})
    .map(([name, field]) => fieldEntry(name, /** @type {Schema} */ (field), only.required?.includes(name) ?? false));
}

/** @param {string} name @param {Schema} schema @param {boolean} isRequired */
function fieldEntry(name, schema, isRequired) {
  /** @type {Schema} */
  const merged = Object.assign({}, ...alternativesOf(schema), schema);
  const limits = LIMITS.flatMap(([keyword, label]) => {
    const value = merged[keyword];
    const isBound = value !== undefined && Math.abs(Number(value)) !== Number.MAX_SAFE_INTEGER;
    return isBound ? `${label} ${JSON.stringify(value)}` : [];
  });
  return h(
    ".field",
    h(isRequired ? "code.strong" : "code", isRequired ? name : `${name}?`),
    h("span.muted", ` ${[typeOf(schema), ...limits].join(", ")}`),
    h("p.small", withCode(merged.description ?? "")),
    fieldsOf(schema),
  );
}

/** @param {Schema} schema @returns {string} */
function typeOf(schema) {
  const types = alternativesOf(schema).flatMap((one) => {
    const values = one.enum ?? (one.const === undefined ? null : [one.const]);
    if (values) return values.map((value) => JSON.stringify(value));
    return one.type === "array" ? `list of ${typeOf(itemsOf(one))}` : one.type ?? "any";
  });
  return [...new Set(types)].join(" | ");
}
