// Prompt templates, with `{placeholders}`.

export const PLACEHOLDER = /\{\{|\}\}|\{(\w+)\}/g;

/** Replaces known placeholders and leaves others. `{{` and `}}` give braces. Values are never read as templates. */
export function fillTemplate(template: string, values: Record<string, string> = {}): string {
  return template.replace(
    PLACEHOLDER,
    (whole, name?: string) => name === undefined ? whole[0] : Object.hasOwn(values, name) ? values[name] : whole,
  );
}

/**
 * A template and its data as two turns. Our templates hold instructions only, and the data follows them.
 * One that places `{<dataName>}` itself, as EverOS's do, is filled in and sent as the data.
 */
export function turnsOf(
  template: string,
  dataName: string,
  values: Record<string, string>,
): { system: string; user: string } {
  const filled = fillTemplate(template, values);
  const placesData = [...template.matchAll(PLACEHOLDER)].some(([, name]) => name === dataName);
  return placesData ? { system: "Follow the request.", user: filled } : { system: filled, user: values[dataName] };
}
