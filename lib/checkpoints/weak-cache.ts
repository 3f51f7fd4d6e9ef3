import { BoundedMap } from '../engine/bounded-map';

const MOST_RUNS = 64;

/** Something for each of the last few runs. It is held weakly, so it keeps no memory from being collected. */
export class WeakCache<Value> {
  private values: WeakRef<Map<string, Value>> | undefined;

  get(runId: string): Value | undefined {
    return this.values?.deref()?.get(runId);
  }

  set(runId: string, value: Value): void {
    let values = this.values?.deref();
    if (!values) this.values = new WeakRef((values = new BoundedMap(MOST_RUNS)));
    values.set(runId, value);
  }

  delete(runId: string): void {
    this.values?.deref()?.delete(runId);
  }
}
