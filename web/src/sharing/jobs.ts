// Runs the heavy part of the cryptography in a worker, or in the page where a worker is forbidden.

import { load } from "../device/network";
import type * as Secrecy from "../secrecy";

declare const SECRECY_BUNDLE: string;

type Jobs = typeof Secrecy.jobs;

export const secrecy = () => load<typeof Secrecy>(SECRECY_BUNDLE, import.meta.url);

export async function run<Name extends keyof Jobs>(
  mayUseWorker: boolean,
  name: Name,
  ...given: Parameters<Jobs[Name]>
) {
  const job = (await secrecy()).jobs[name] as (...given: unknown[]) => ReturnType<Jobs[Name]>;
  const done = mayUseWorker && (await inWorker(name, given).catch(() => null));
  return (done || (await job(...given))) as Awaited<ReturnType<Jobs[Name]>>;
}

async function inWorker(name: string, given: unknown[]): Promise<unknown> {
  const script = new URL(SECRECY_BUNDLE, import.meta.url);
  // A worker must come from the page's own origin.
  const stub = new Blob([`import ${JSON.stringify(script)}`], { type: "text/javascript" });
  const address = script.origin === origin ? script.href : URL.createObjectURL(stub);
  let worker: Worker | undefined;
  return new Promise((resolve) => {
    worker = new Worker(address, { type: "module" });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = (event) => {
      event.preventDefault();
      resolve(null);
    };
    worker.postMessage([name, given]);
  }).finally(() => {
    worker?.terminate();
    URL.revokeObjectURL(address);
  });
}
