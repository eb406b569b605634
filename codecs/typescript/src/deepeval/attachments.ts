// The images and PDFs that placeholders name (SPEC section 12). DeepEval keeps them in one registry, by target.

import { MLLMImage, MLLM_IMAGE_REGISTRY } from "deepeval/testCase";
import { Fault, show, type Path } from "../problems.js";
import { get, isArray, isObject, put, type PlainObject } from "../values.js";

const PLACEHOLDER = /(\[DEEPEVAL:(?:IMAGE|PDF):)(.*?)\]/g;
const DATA_URL = /^data:(?<mimeType>[^;,]+)[^,]*;base64,(?<dataBase64>.*)$/;
const UNTRUSTED =
  "is no web address, and DeepEval would send a judge any file of that name; if you trust the dataset, pass trustAttachments";

/** For each target that DeepEval has been given, whether its record held the image. */
const wasHeld = new Map<string, boolean>();

/** Gives DeepEval the record's own images. Unless it is trusted, the record may name no file (attach.bounds). */
export function handOver(record: PlainObject, isTrusted: boolean): void {
  const own = ownImages(record);
  replaceTargets(record, [], (target, path) => {
    const image = get(own, target) ?? DATA_URL.exec(target)?.groups;
    const { url = target, dataBase64, mimeType } = (image ?? {}) as Partial<MLLMImage>;
    const known = MLLM_IMAGE_REGISTRY.get(target);
    const isMadeHere = known && known.url !== target && !wasHeld.has(target);
    if (isMadeHere && !image) return target;
    const isOther = known && (dataBase64 ? known.dataBase64 !== dataBase64 : known.url !== url || (isTrusted && !isAt(url, known)));
    if (isOther || wasHeld.get(target) === !image) {
      throw new Fault("invalid-value", `${show(target)} already names another image in DeepEval; rename one of them`, path);
    }
    const mustBeOnTheWeb = !dataBase64 && !isTrusted;
    if (mustBeOnTheWeb && !/^https?:\/\//.test(url)) throw new Fault("invalid-value", `${show(url)} ${UNTRUSTED}`, path);
    // DeepEval tries any URL as a path first. With `local: false`, it throws if there is such a file.
    if (!known && mustBeOnTheWeb) new MLLMImage({ id: target, url, local: false });
    else if (!known && image) new MLLMImage({ id: target, ...(url !== target && { url }), dataBase64, mimeType });
    if (!isMadeHere) wasHeld.set(target, Boolean(image));
    return target;
  });
}

/** An id means nothing in a file. It becomes the image's path or URL, or else the record holds the image. */
export function takeBack(record: PlainObject): void {
  const own = ownImages(record);
  const added: PlainObject = {};
  replaceTargets(record, [], (target) => {
    const image = MLLM_IMAGE_REGISTRY.get(target);
    if (!image || image.url === target || DATA_URL.test(target) || get(own, target)) return target;
    const { url, dataBase64, mimeType } = image;
    if (url && /^(?:(?!\]).)*$/.test(url) && isAt(url, image)) return url;
    put(added, target, dataBase64 ? { dataBase64, mimeType } : { url });
    return target;
  });
  if (Object.keys(added).length) record[isObject(record.images_mapping) ? "images_mapping" : "imagesMapping"] = { ...own, ...added };
}

/** Only an image that was made from its URL has `local`. Its file may have changed or gone since. */
function isAt(url: string, { local, dataBase64 }: MLLMImage): boolean {
  if (!local) return local === false;
  try {
    const now = new MLLMImage({ url });
    MLLM_IMAGE_REGISTRY.delete(now.id);
    return now.dataBase64 === dataBase64;
  } catch {
    return false;
  }
}

function ownImages({ imagesMapping, images_mapping }: PlainObject): PlainObject {
  return { ...(isObject(imagesMapping) && imagesMapping), ...(isObject(images_mapping) && images_mapping) };
}

/** Changes the texts of an object or a list in place. `replace` also sees what DeepEval makes a text of: keys and chunks. */
function replaceTargets(holder: unknown, path: Path, replace: (target: string, path: Path) => string): void {
  const replaced = (text: string, at: Path) =>
    text.replace(PLACEHOLDER, (_, start: string, target: string) => `${start}${replace(target, at)}]`);
  const entries = isArray(holder) ? holder.entries() : isObject(holder) ? Object.entries(holder) : [];
  for (const [key, value] of entries) {
    if (typeof key === "string") replaced(key, path);
    if (typeof value === "object") replaceTargets(value, [...path, key], replace);
    else if (typeof value === "string" && value.includes("[DEEPEVAL:")) {
      Object.defineProperty(holder, key, { value: replaced(value, [...path, key]) });
      if (key === "source") replaced(`${value}: ${String((holder as PlainObject).context)}`, path);
    }
  }
}
