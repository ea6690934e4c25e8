import type { Clock } from '../core/model/ports.js';

export const systemClock: Clock = { now: () => Date.now() };
