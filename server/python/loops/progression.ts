/** A number that a loop changes by the same amount every so many iterations, judged from its last two sightings. */
export class Progression {
  /** Iterations between changes; 0 until it has been seen twice. */
  period = 0;
  delta = 0;
  private iteration = -1;
  value = 0;

  observe(iteration: number, value: number): void {
    if (this.iteration >= 0 && iteration > this.iteration) {
      this.period = iteration - this.iteration;
      this.delta = value - this.value;
    }
    this.iteration = iteration;
    this.value = value;
  }

  /** The iteration of the `count`th change from the last sighting. */
  iterationOf(count: number): number {
    return this.iteration + count * this.period;
  }

  /** Moves on to `iteration` without sightings, and returns by how much the number changed. */
  advanceTo(iteration: number): number {
    const count = this.period > 0 ? Math.floor((iteration - this.iteration) / this.period) : 0;
    this.iteration += count * this.period;
    this.value += count * this.delta;
    return count * this.delta;
  }
}
