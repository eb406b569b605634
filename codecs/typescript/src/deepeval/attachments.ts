// The images and PDFs that placeholders name (SPEC section 12). DeepEval keeps them in a registry, by id.

import { MLLMImage, MLLM_IMAGE_REGISTRY } from "deepeval/testCase";
import { Fault, show, type Path } from "../problems.js";
import { get, isArray, isObject, put, type PlainObject } from "../values.js";

const PLACEHOLDER = /(\[DEEPEVAL:(?:IMAGE|PDF):)(.*?)\]/g;
const UNTRUSTED = "is no web address, and DeepEval would send a judge any file of that name; if you trust the dataset, pass trustAttachments";

/** Gives DeepEval the record's own images. Unless it is trusted, the record may name no file (attach.bounds). */
export function handOver(record: PlainObject, isTrusted: boolean): void {
  const own = ownImages(record);
  replaceTargets(record, [], (target, path) => {
    const image = get(own, target);
    const { url, dataBase64, mimeType } = isObject(image) ? image : { url: target };
    const known = MLLM_IMAGE_REGISTRY.get(target);
    if (!image && known && known.url !== target) return target; // the id of an image that this program made
    if (typeof dataBase64 !== "string" && !isTrusted) {
      if (!/^https?:\/\//.test(String(url))) throw new Fault("invalid-value", `${show(url)} ${UNTRUSTED}`, path);
      // DeepEval tries any URL as a path first. This makes it throw if there is such a file.
      if (!known) new MLLMImage({ id: target, url: String(url), local: false });
    }
    if (!image) return target;
    if (known && (typeof dataBase64 === "string" ? known.dataBase64 !== dataBase64 : known.url !== url)) {
      throw new Fault("invalid-value", `DeepEval already has another image with the id ${show(target)}; rename this one`, path);
    }
    if (!known) new MLLMImage({ id: target, url, dataBase64, mimeType } as never);
    return target;
  });
}

/** An id means nothing in a file. It becomes the image's path or URL, or else the record holds the image. */
export function takeBack(record: PlainObject): void {
  const own = ownImages(record);
  const added: PlainObject = {};
  replaceTargets(record, [], (target) => {
    const image = MLLM_IMAGE_REGISTRY.get(target);
    if (!image || get(own, target)) return target;
    const { url, dataBase64, mimeType, local } = image;
    // Only an image that was made from its URL has `local`. Beside bytes, a URL may lead nowhere.
    if (local !== undefined && url && /^(?:(?!\]).)*$/.test(url)) return url;
    put(added, target, dataBase64 ? { dataBase64, mimeType } : { url });
    return target;
  });
  if (Object.keys(added).length) record[isObject(record.images_mapping) ? "images_mapping" : "imagesMapping"] = { ...own, ...added };
}

function ownImages({ imagesMapping, images_mapping }: PlainObject): PlainObject {
  return { ...(isObject(imagesMapping) && imagesMapping), ...(isObject(images_mapping) && images_mapping) };
}

/** Changes the texts of an object or a list in place. */
function replaceTargets(holder: unknown, path: Path, replace: (target: string, path: Path) => string): void {
  const entries = isArray(holder) ? holder.entries() : isObject(holder) ? Object.entries(holder) : [];
  for (const [key, value] of entries) {
    if (typeof value === "object") replaceTargets(value, [...path, key], replace);
    else if (typeof value === "string" && value.includes("[DEEPEVAL:")) {
      const text = value.replace(PLACEHOLDER, (_, start: string, target: string) => `${start}${replace(target, [...path, key])}]`);
      Object.defineProperty(holder, key, { value: text });
    }
  }
}
