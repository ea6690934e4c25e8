import type { WatchBook } from '../watch/book.js';
import type { Mark, Watch } from '../model/watch.js';

/** Notes on the watch that its incident must hear of a change. The note is saved in the same write as the change. */
export function markPending(watches: WatchBook, watch: Watch, kind: Mark['kind'], to?: string): void {
  if (watch.topic === null) return;
  const mark = { id: `${watch.instance.id}#${watch.marksMade}`, topic: watch.topic, kind, ...(to && { to }) };
  watches.update(watch, { pending: [...watch.pending, mark], marksMade: watch.marksMade + 1 });
}
