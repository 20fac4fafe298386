/** Takes steps in order: at once, unless something that they must wait for is unfinished. */
export class Backlog {
  #last = null;

  get isWaiting() {
    return this.#last !== null;
  }

  /** Hold later steps back until `promise` has settled. */
  waitFor(promise) {
    const last = Promise.allSettled([this.#last, promise]).then(() => {
      if (this.#last === last) this.#last = null;
    });
    this.#last = last;
  }

  /** Returns a promise of what `step` returns. Later steps wait for the call, not for that. */
  take(step) {
    if (!this.isWaiting) return Promise.resolve(step());
    const called = this.#last.then(() => ({ result: step() }));
    this.waitFor(called);
    return called.then(({ result }) => result);
  }
}
