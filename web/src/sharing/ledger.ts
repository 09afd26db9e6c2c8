// What this browser's contributions have spent. Mirrors device/ledger.py and privacy/accounting.py.

import { hex, randomBytes } from "../bytes";
import { type Charge, type Cost, DAY, type Epoch, type State } from "../device/state";
import { fail } from "../errors";
import { greatest, once, sum } from "../lists";
import type { Budget } from "../public";
import { policyOf } from "./policy";

const WINDOW_DAYS = 30;

const orders = once(() => Float64Array.from({ length: 24_001 }, (_, step) => 1 + 10 ** (step / 2000 - 5)));
const slacks = new Map<number, Float64Array>();

/** ρ-zCDP implies (ε, δ)-DP with ε = α·ρ + slack(α), for every order α. */
function slack(delta: number): Float64Array {
  const make = () => orders().map((order) => Math.log1p(-1 / order) - Math.log(delta * order) / (order - 1));
  slacks.set(delta, slacks.get(delta) ?? make());
  return slacks.get(delta)!;
}

function costOf({ epsilon, delta, selects_items }: Epoch): Cost {
  const selection_delta = selects_items ? delta / 2 : 0;
  const conversion_delta = delta - selection_delta;
  const rho = greatest(slack(conversion_delta).map((value, step) => (epsilon - value) / orders()[step]));
  return { rho, conversion_delta, selection_delta };
}

/** The ε and δ that hold for someone who was in all of these releases. */
function composed(costs: Cost[]): [number, number] {
  if (!costs.length) return [0, 0];
  const delta = Math.min(...costs.map((cost) => cost.conversion_delta));
  const rho = sum(costs.map((cost) => cost.rho));
  const epsilon = -greatest(slack(delta).map((value, step) => -value - rho * orders()[step]));
  return [Math.max(epsilon, 0), delta + sum(costs.map((cost) => cost.selection_delta))];
}

/** What each adds. k contributions under one noise cost k² times as much as one. */
const costsOf = (charges: Charge[]): Cost[] =>
  charges.map(({ cost, epoch_opened }, place) => {
    const earlier = charges.slice(0, place).filter((charge) => charge.epoch_opened === epoch_opened);
    return { ...cost, rho: cost.rho * (2 * earlier.length + 1) };
  });

export class Ledger {
  readonly #today: string;
  readonly #cap: number;

  constructor(
    readonly state: State,
    now: number,
  ) {
    this.#today = new Date(now * 1000).toISOString().slice(0, 10);
    this.#cap = policyOf(state.profile).cap;
  }

  get charges(): Charge[] {
    return this.state.ledger ?? [];
  }

  budget(): Budget {
    const { charges } = this;
    const [lifetimeEpsilon, lifetimeDelta] = composed(costsOf(charges));
    const epsilon = this.#recent(charges);
    return { cap: this.#cap, epsilon, lifetimeEpsilon, lifetimeDelta, contributions: charges.length };
  }

  /** The charge for one more contribution to this epoch, if the cap allows it. */
  check(epoch: Epoch): Charge {
    const charge = this.#chargeFor(epoch);
    const total = this.#recent([...this.charges, charge]);
    if (this.#passesCap(total)) {
      fail(
        "budget",
        `Sharing would bring the last 30 days to ε = ${total.toPrecision(3)}, over the cap of ${this.#cap}.`,
      );
    }
    return charge;
  }

  /** Whether a contribution now would spread the cap evenly over the days. */
  isDue(epoch: Epoch): boolean {
    const charges = [...this.charges, this.#chargeFor(epoch)];
    if (this.#passesCap(this.#recent(charges))) return false;
    const cost = costsOf(charges).at(-1)!;
    let allowed = 0;
    while (allowed < WINDOW_DAYS && !this.#passesCap(composed(Array(allowed + 1).fill(cost))[0])) allowed++;
    const pause = allowed && allowed < WINDOW_DAYS ? Math.floor(WINDOW_DAYS / allowed) : 0;
    return this.charges.every((charge) => this.#age(charge) >= pause);
  }

  add(charge: Charge): void {
    this.state.ledger = [...this.charges, charge];
  }

  /** Only for a contribution that is known to have reached no sum. */
  takeBack(id?: string): void {
    this.state.ledger = this.charges.filter((charge) => charge.id !== id);
  }

  #chargeFor(epoch: Epoch): Charge {
    return { id: hex(randomBytes(16)), day: this.#today, epoch_opened: epoch.opened, cost: costOf(epoch) };
  }

  #age({ day }: Charge): number {
    return (Date.parse(this.#today) - Date.parse(day)) / 1000 / DAY;
  }

  #recent(charges: Charge[]): number {
    return composed(costsOf(charges).filter((_, place) => this.#age(charges[place]) <= WINDOW_DAYS))[0];
  }

  /** One release at ε must fit under a cap of ε, whatever the rounding. */
  #passesCap(epsilon: number): boolean {
    return !(epsilon <= this.#cap * (1 + 1e-9));
  }
}
