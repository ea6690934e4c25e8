import { SECOND } from '../../core/util/time.js';

const SLOWEST = 1 / 8;
const RECOVERY_STEP = 1 / 16;

/** A request budget whose rate halves on each throttled request, and creeps back with each accepted one. */
export class TokenBucket {
  private tokens: number;
  private countedAt: number | undefined;
  private speed = 1;

  constructor(
    private readonly burst: number,
    private readonly perSecond: number,
  ) {
    this.tokens = burst;
  }

  /** Books a request and says how long it must wait; books nothing if that would be longer than `maxWait`. */
  reserve(now: number, maxWait: number): number | undefined {
    this.refill(now);
    const wait = Math.max(0, ((1 - this.tokens) / (this.perSecond * this.speed)) * SECOND);
    if (wait > maxWait) return undefined;
    this.tokens -= 1;
    return wait;
  }

  slowDown(now: number): void {
    this.refill(now);
    this.tokens = Math.min(this.tokens, 0);
    this.speed = Math.max(SLOWEST, this.speed / 2);
  }

  speedUp(): void {
    this.speed = Math.min(1, this.speed + RECOVERY_STEP);
  }

  private refill(now: number): void {
    const elapsed = Math.max(0, now - (this.countedAt ?? now));
    this.tokens = Math.min(this.burst, this.tokens + (elapsed / SECOND) * this.perSecond * this.speed);
    this.countedAt = now;
    // A full bucket means a quiet spell, after which old throttling tells us nothing.
    if (this.tokens === this.burst) this.speed = 1;
  }
}
