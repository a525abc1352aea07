// URI templates (RFC 6570), filled in from a form.

import type { Json } from "./backend";

const EXPRESSION = /\{([+#./;?&]?)([^}]*)\}/g;

function variablesIn(list: string): { name: string; isList: boolean }[] {
  return list.split(",").map((written) => ({
    name: written.replace(/\*$|:\d+$/, ""),
    isList: written.endsWith("*"),
  }));
}

/** What stands between the items of a list, both in the URI and as they are typed. */
function separatorOf(operator: string): string {
  return /[?&]/.test(operator) ? "&" : /[./;]/.test(operator) ? operator : ",";
}

/** In the shape of a prompt's arguments. A list, or a variable of the query, may be left out. */
export function variablesOf(template: string): Json[] {
  return [...template.matchAll(EXPRESSION)].flatMap(([, operator, list]) =>
    variablesIn(list!).map(({ name, isList }) => ({
      name,
      required: !isList && !/[?&]/.test(operator!),
      description: isList ? `Any number, with ${separatorOf(operator!)} between them.` : undefined,
    })),
  );
}

export function expand(template: string, values: Record<string, string>): string {
  return template.replace(EXPRESSION, (_, operator: string, list: string) => {
    const encode = /[+#]/.test(operator) ? encodeURI : encodeURIComponent;
    const separator = separatorOf(operator);
    const parts = variablesIn(list).flatMap(({ name, isList }) => {
      const typed = Object.hasOwn(values, name) ? values[name]! : "";
      const items = (isList ? typed.split(separator) : [typed]).filter(Boolean);
      return items.map((item) => (/[;?&]/.test(operator) ? `${name}=` : "") + encode(item));
    });
    return parts.length ? operator.replace("+", "") + parts.join(separator) : "";
  });
}
