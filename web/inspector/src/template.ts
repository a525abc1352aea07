// URI templates (RFC 6570), with one text value for each variable.

const EXPRESSION = /\{([+#./;?&]?)([^}]*)\}/g;

function namesIn(list: string): string[] {
  return list.split(",").map((variable) => variable.replace(/\*$|:\d+$/, ""));
}

/** A variable of the query may be left out. */
export function variablesOf(template: string): { name: string; required: boolean }[] {
  return [...template.matchAll(EXPRESSION)].flatMap(([, operator, list]) =>
    namesIn(list!).map((name) => ({ name, required: operator !== "?" && operator !== "&" })),
  );
}

export function expand(template: string, values: Record<string, string>): string {
  return template.replace(EXPRESSION, (_, operator: string, list: string) => {
    const encode = /[+#]/.test(operator) ? encodeURI : encodeURIComponent;
    const parts = namesIn(list)
      .filter((name) => values[name])
      .map((name) => (/[;?&]/.test(operator) ? `${name}=` : "") + encode(values[name]!));
    const separator = /[?&]/.test(operator) ? "&" : /[./;]/.test(operator) ? operator : ",";
    return parts.length ? operator.replace("+", "") + parts.join(separator) : "";
  });
}
