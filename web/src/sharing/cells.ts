// A history as at most m ones among the public cells of the split channel. Mirrors models/cells.py.

import { encoded } from "../bytes";
import { byCodePoint } from "./message";
import type { Dice } from "./obfuscation";

const CENSUS_CELLS = 2;
const DOUBLINGS = 10;
const GIVE_ALL = 0.15;
const PRIME = 2 ** 32 - 5;

export interface Cells {
  max_ones: number;
  gain: number;
  items: string[];
  rarities: number[];
  steps: boolean;
  width: number;
  multipliers: number[];
}

const pairsAmong = (count: number) => (count * (count - 1)) / 2;
const firstLink = (cells: Cells) => CENSUS_CELLS + cells.items.length + cells.multipliers.length * cells.width;

export const lengthOf = (cells: Cells): number =>
  firstLink(cells) + (cells.steps ? cells.rarities.length ** 2 : pairsAmong(cells.rarities.length));

/** Each cell that is set, in rising order, with its kind and the items that it stands for. */
export function onesOf(cells: Cells, liked: string[], after: Map<string, string>, roll: Dice): [number, string[]][] {
  if (!liked.length) return [];
  const places = new Map(cells.items.map((item, place) => [item, place]));
  const isLiked = new Set(liked);
  const inOrder = (items: string[], key: (item: string) => number) =>
    items.map((item) => [item, key(item)] as const).sort((one, other) => one[1] - other[1]);
  const isLong = roll("length", "") * DOUBLINGS < Math.log2(liked.length);
  const ones: [number, string[]][] = [[+isLong, [isLong ? "long history" : "short history"]]];

  const onward = liked.filter((item) => isLiked.has(after.get(item)!));
  const counted = cells.steps && onward.length && roll("all", "") >= GIVE_ALL ? onward : liked;
  const cellsOf = new Map(liked.map((item) => [item, itemCells(cells, item, places.get(item))]));
  for (const [item, key] of inOrder(counted, (each) => roll("count", each))) {
    if (key * Math.sqrt(counted.length) >= cells.gain || ones.length >= cells.max_ones) break;
    for (const cell of cellsOf.get(item)!) {
      ones.push([cell, ["item", ...liked.filter((each) => cellsOf.get(each)!.includes(cell)).sort(byCodePoint)]]);
    }
  }

  const size = cells.rarities.length;
  const rarity = (item: string) => cells.rarities[places.get(item)!];
  const linked = inOrder(liked.filter(rarity), (item) => roll("link", item) / rarity(item)).map(([item]) => item);
  linked.forEach((item, position) => {
    const place = places.get(item)!;
    const source = after.get(item)!;
    if (ones.length >= cells.max_ones) return;
    if (cells.steps && isLiked.has(source) && rarity(source) && source !== item) {
      ones.push([firstLink(cells) + places.get(source)! * size + place, ["step", source, item]]);
    }
    for (const other of cells.steps ? [] : linked.slice(0, position)) {
      const [low, high] = [place, places.get(other)!].sort((one, two) => one - two);
      ones.push([firstLink(cells) + pairsAmong(high) + low, ["pair", cells.items[low], cells.items[high]]]);
    }
  });
  return [...new Map(ones.slice(0, cells.max_ones))].sort((one, other) => one[0] - other[0]);
}

/** Its own cell, or else one in each row that the other items share. */
function itemCells({ items, width, multipliers }: Cells, item: string, place?: number): number[] {
  if (place !== undefined) return [CENSUS_CELLS + place];
  const column = (multiplier: number) => ((crc32(item) * multiplier) % PRIME) % width;
  return width ? multipliers.map((each, row) => CENSUS_CELLS + items.length + row * width + column(each)) : [];
}

function crc32(text: string): number {
  let remainder = -1;
  for (const byte of encoded(text)) {
    remainder ^= byte;
    for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 ? 0xedb88320 : 0);
  }
  return ~remainder >>> 0;
}
