import { constants, gunzipSync } from 'node:zlib';

export interface Unpacked {
  text: string;
  /** False if the data is cut, damaged or too large, and `text` is only its start. */
  whole: boolean;
}

/** Unpacks as much of a gzip stream as is readable and fits in `maxBytes`. */
export function unpack(data: Buffer, maxBytes: number): Unpacked {
  const all = gunzip(data, maxBytes, constants.Z_FINISH);
  if (all) return { text: all.toString(), whole: true };

  // zlib gives nothing back on an error, so search for the longest start that raises none.
  let start: Buffer = Buffer.alloc(0);
  let [readable, unreadable] = [0, data.length + 1];
  while (unreadable - readable > 1) {
    const length = (readable + unreadable) >>> 1;
    const attempt = gunzip(data.subarray(0, length), maxBytes, constants.Z_SYNC_FLUSH);
    if (attempt) [readable, start] = [length, attempt];
    else unreadable = length;
  }
  return { text: start.toString(), whole: false };
}

function gunzip(data: Buffer, maxOutputLength: number, finishFlush: number): Buffer | null {
  try {
    return gunzipSync(data, { maxOutputLength, finishFlush });
  } catch {
    return null;
  }
}
