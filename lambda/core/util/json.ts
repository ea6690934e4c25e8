/** Undefined for text that is not JSON, such as a proxy's error page. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether two values would be stored alike: the order of keys does not count, nor does a key without a value. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  const [left, right] = [a, b] as [Record<string, unknown>, Record<string, unknown>];
  for (const key in left) if (!isSameJson(left[key], right[key])) return false;
  for (const key in right) if (left[key] === undefined && right[key] !== undefined) return false;
  return true;
}

/** `value` itself if the change would leave it as it is, which spares a copy now and every comparison later. */
export function withChanges<T extends object>(value: T, change: Partial<T>): T {
  for (const key in change) if (!isSameJson(value[key], change[key])) return { ...value, ...change };
  return value;
}
