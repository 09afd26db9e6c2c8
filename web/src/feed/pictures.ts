// One file with every item's picture. Fetching a picture by itself would tell the server what is in the list.

import { decoded, uint32At } from "../bytes";
import { download } from "../device/network";
import { requireFormat } from "../model/file";

export type Pictures = Map<string, Blob>;

export async function loadPictures(address: string): Promise<Pictures> {
  const file = await download(address);
  requireFormat(file, "RETIPICS");
  const start = 16 + uint32At(file, 12);
  const index: [string, number, number][] = JSON.parse(decoded(file.subarray(16, start)));
  const all = new Blob([file.subarray(start)]);
  return new Map(index.map(([item, offset, length]) => [item, all.slice(offset, offset + length)]));
}

const painted = new WeakMap<HTMLCanvasElement, Blob | undefined>();

/** On a canvas, which needs no address and so no leave from a Content-Security-Policy. */
export async function paint(canvas: HTMLCanvasElement, picture: Blob | undefined): Promise<void> {
  if (painted.get(canvas) === picture) return;
  painted.set(canvas, picture);
  const bitmap = picture && (await createImageBitmap(picture));
  if (painted.get(canvas) !== picture) return;
  canvas.width = bitmap?.width ?? 1;
  canvas.height = bitmap?.height ?? 1;
  if (bitmap) canvas.getContext("2d")!.drawImage(bitmap, 0, 0);
}
