import { request } from "../api.js";
import { h } from "../dom.js";
import { words } from "../format.js";
import { badge, heading } from "../parts.js";

const METHOD_TONES = { get: "info", post: "good", put: "warning", patch: "warning", delete: "bad" };

export async function referenceView() {
  const { paths } = await request("GET", "/openapi.json");
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation }))
  );
  const groups = Map.groupBy(operations, ({ path }) => path.split("/")[3] ?? "server");
  return [
    heading(
      "API reference",
      "Made from the schemas that check requests. Every /api/v2 route is also under /api/v1.",
      h("a.button", { href: "/openapi.json" }, "openapi.json"),
    ),
    [...groups].map(([name, members]) => [h("h3", words(name)), h(".card.flush", members.map(operationEntry))]),
  ];
}

function operationEntry({ path, method, summary, parameters, requestBody, responses }) {
  const schemaOf = (holder) => Object.values(holder?.content ?? {})[0]?.schema ?? {};
  const [status, response] = Object.entries(responses)[0];
  const inputs = [
    ...parameters.map(({ name, schema, required }) => fieldEntry(name, schema, required)),
    ...fieldsOf(schemaOf(requestBody)),
  ];
  return h(
    "details.operation",
    h("summary", badge(method.toUpperCase(), METHOD_TONES[method]), h("code", path), h("span.muted", summary)),
    h(
      ".columns",
      h("", h("h3", "Request"), inputs.length > 0 ? inputs : h("p.muted", "Nothing")),
      h("", h("h3", `Response ${status}`), fieldsOf(schemaOf(response))),
    ),
  );
}

/** The fields of an object, of a list's items, or of a union's members. */
function fieldsOf({ properties = {}, required = [], items, anyOf = [] }) {
  return [
    ...Object.entries(properties).map(([name, schema]) => fieldEntry(name, schema, required.includes(name))),
    ...[items ?? [], anyOf].flat().flatMap(fieldsOf),
  ];
}

function fieldEntry(name, schema, isRequired) {
  const fallback = schema.default === undefined ? "" : ` = ${JSON.stringify(schema.default)}`;
  return h(
    ".field",
    h(isRequired ? "code.strong" : "code", isRequired ? name : `${name}?`),
    " ",
    h("span.muted", typeOf(schema) + fallback),
    h("p.small", schema.description),
    fieldsOf(schema),
  );
}

function typeOf(schema) {
  const values = schema.enum ?? (schema.const === undefined ? null : [schema.const]);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  return schema.type === "array" ? `list of ${typeOf(schema.items ?? {})}` : [schema.type ?? "any"].flat().join(" | ");
}
