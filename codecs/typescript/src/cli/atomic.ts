// Replaces a file so that, whatever happens, it holds all of the old data or all of the new.

import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { open, rename, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Failure } from "./terminal.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const DESCRIPTOR = /^\/dev\/std(out|err)$|^\/(dev|proc\/self)\/fd\/\d+$/;

export const statOf = (path: string) => fs.statSync(path, { throwIfNoEntry: false });

/** `mayReplace` is asked once the new file is whole, if the old one has any bytes and they differ. */
export async function writeAtomically(path: string, text: AsyncIterable<string>, mayReplace: () => Promise<void>) {
  const old = statOf(path);
  // A pipe, a device or a file that the shell opened cannot be replaced.
  if (old && (!old.isFile() || DESCRIPTOR.test(resolve(path)))) {
    await writeFile(path, text, { flag: "a" });
    return;
  }
  if (old) fs.accessSync(path, fs.constants.W_OK);
  const target = followLinks(path);
  const temporary = join(dirname(target), `.goldenspec-${randomBytes(6).toString("hex")}.tmp`);
  const remove = () => { fs.rmSync(temporary, { force: true }); };
  const leave = (signal: NodeJS.Signals) => {
    remove();
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.once(signal, leave);
  process.once("exit", remove);

  // If this were not synchronous, a signal could try to remove the file just before it is made.
  fs.writeFileSync(temporary, "", { flag: "wx", mode: old ? 0o600 : 0o666 });
  const file = await open(temporary, "r+");
  try {
    if (old) {
      // Only root may give a file away, and some file systems have no owners or modes.
      await Promise.allSettled([file.chown(-1, old.gid), file.chown(old.uid, -1), file.chmod(old.mode & 0o777)]);
    }
    await writeFile(file, text);
    await file.sync();
  } finally {
    await file.close();
  }
  const before = stamp(target);
  if (statOf(target)?.size) {
    if (await haveSameBytes(temporary, target)) return;
    await mayReplace();
  }
  if (stamp(target) !== before) throw new Failure(`${path}: changed while it was being read; try again`);
  await rename(temporary, target);
}

/** A symbolic link stays, and what it points to changes, even if that does not exist yet. */
function followLinks(path: string): string {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return followLinks(resolve(fs.realpathSync.native(dirname(path)), fs.readlinkSync(path)));
}

/** What changes when a file does. */
function stamp(path: string): string {
  const status = statOf(path);
  return [status?.ino, status?.size, status?.mtimeMs].join();
}

async function haveSameBytes(first: string, second: string): Promise<boolean> {
  return statOf(first)?.size === statOf(second)?.size && (await digest(first)) === (await digest(second));
}

async function digest(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const bytes of fs.createReadStream(path)) hash.update(bytes as Buffer);
  return hash.digest("hex");
}
