// Plain objects and arrays, and the two things that they cannot hold by themselves: that a whole
// number is a float (1.0), and the order of keys that look like integers. Side tables hold those.

export type PlainObject = Record<string, unknown>;
export type Key = string | number;

const wholeFloats = new WeakMap<object, Map<Key, unknown>>();
const itemsAsRead = new WeakMap<object, unknown[]>();
const keyOrders = new WeakMap<object, string[]>();

export const isObject = (value: unknown): value is PlainObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isArray = (value: unknown): value is unknown[] => Array.isArray(value);

export const isNumber = (value: unknown): value is number | bigint => typeof value === "number" || typeof value === "bigint";

export const get = (container: object, key: Key): unknown => (container as PlainObject)[key];

/** Unlike `Object.hasOwn`, this does not see the hidden `toJSON` that `put` may add. */
export const has = (object: object, key: string) => Object.prototype.propertyIsEnumerable.call(object, key);

/** Sets a key or an index. `isFloat` says that a number is a float, even if it is whole. */
export function put(container: object, key: Key, value: unknown, isFloat = false): void {
  if (key === "toJSON" && !has(container, key)) delete (container as PlainObject).toJSON; // The hidden one has a place in the order.
  if (key === "__proto__" || key === "toJSON") define(container, key, value, true);
  else (container as PlainObject)[key] = value;

  if (isFloat && Number.isSafeInteger(value)) {
    wholeFloats.set(container, (wholeFloats.get(container) ?? new Map<Key, unknown>()).set(key, value));
  }
  if (typeof value === "bigint" && !Object.hasOwn(container, "toJSON")) define(container, "toJSON", toJSON, false);
}

/** Whether the value was put there as a whole float, and has not been changed since. For an array, see `itemsOf`. */
export function isWholeFloat(container: object, key: Key): boolean {
  const value = get(container, key);
  return typeof value === "number" && Object.is(wholeFloats.get(container)?.get(key), value);
}

/** Notes the items of a finished array, if one of them is a whole float. */
export function keepItems(array: unknown[]): void {
  if (wholeFloats.has(array)) itemsAsRead.set(array, [...array]);
}

/**
 * The array itself while it has the items that it was read with. After any change there is no telling which 1 was
 * the 1.0, so this gives a copy, which has no whole floats.
 */
export function itemsOf(array: unknown[]): unknown[] {
  const read = itemsAsRead.get(array) ?? array;
  return read === array || (read.length === array.length && read.every((item, index) => Object.is(item, array[index])))
    ? array
    : [...array];
}

/** Plain assignment to `__proto__` would change the prototype, and make no key. */
function define(container: object, key: string, value: unknown, enumerable: boolean): void {
  Object.defineProperty(container, key, { value, enumerable, writable: true, configurable: true });
}

/** JSON.stringify throws on a bigint. This hidden method hands it the digits as text instead. */
function toJSON(this: object): unknown {
  const plain = (value: unknown) => (typeof value === "bigint" ? String(value) : value);
  if (isArray(this)) return this.map(plain);
  return Object.fromEntries(Object.entries(this).map(([key, value]) => [key, plain(value)]));
}

/** Whether JavaScript may move this key to the front of its object. */
export function mayBeMoved(key: string): boolean {
  const first = key.charCodeAt(0);
  return first >= 0x30 && first <= 0x39;
}

export function keepKeyOrder(object: PlainObject, keys: string[]): void {
  if (keys.some(mayBeMoved)) keyOrders.set(object, keys);
}

/** The keys in the order in which they were read, and then any that were added since. */
export function keysOf(object: PlainObject): string[] {
  const keys = Object.keys(object);
  const order = keys[0] !== undefined && mayBeMoved(keys[0]) && keyOrders.get(object);
  return order ? [...new Set([...order.filter((key) => has(object, key)), ...keys])] : keys;
}

/** Object.prototype is not compared, because a test runner or a frame may have its own. */
export function isPlain(object: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(object);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A deep copy of the arrays and plain objects in a value, with what the side tables hold for them. */
export function copy(value: unknown): unknown {
  if (isArray(value)) {
    const [items, array] = [itemsOf(value), [] as unknown[]];
    for (const [index, item] of items.entries()) put(array, index, copy(item), isWholeFloat(items, index));
    keepItems(array);
    return array;
  }
  if (!isObject(value) || !isPlain(value)) return value;
  const [keys, object] = [keysOf(value), {}];
  for (const key of keys) put(object, key, copy(value[key]), isWholeFloat(value, key));
  keepKeyOrder(object, keys);
  return object;
}
