// Goes through folders, gzip, tar and zip down to the text files, within the limits. Nothing is written to disk.
import { InputError } from '../../lambda/core/util/errors.js';
import { counted, DamageError, drain, peek, type Chunks } from './chunks.js';
import { UnreadableError } from './disk.js';
import { formatOf, HEAD_BYTES } from './formats.js';
import type { Input } from './inputs.js';
import { Allowance, checkDepth, LimitError, LIMITS } from './limits.js';
import { isNoLogByName, type Member } from './members.js';

/** A tar header can hold a name of megabytes. */
const MAX_NAME_LENGTH = 512;

export interface Place {
  /** For citations. */
  name: string;
  /** For messages: the way to it from what the user wrote. */
  label: string;
  /** Whether the user named this very file, rather than something that holds it. */
  named: boolean;
}

interface Visitor {
  /** Whether pipes are to be used up. */
  whole: boolean;
  /** The names of all files, as far as they are known. */
  known: ReadonlySet<string>;
  /** `unmeasured` means that only reading it through tells its size. */
  text(place: Place, chunks: Chunks, unmeasured: boolean): Promise<void>;
  skipped(reason: 'not a log' | 'binary'): void;
  /** A log that is there, but of which some or all could not be read. */
  lost(place: Place, message: string): void;
}

interface Item extends Place {
  chunks: Chunks;
  file?: string | undefined;
  size?: number | undefined;
  /** Whether its bytes are counted already, as part of what holds it. */
  counted: boolean;
  archives: number;
  /** Layers of gzip directly around it. A tarball with rotated logs in it is still one archive deep. */
  gzips: number;
  /** What its members' names start with. */
  prefix: string;
}

export async function walk(inputs: Input[], visitor: Visitor): Promise<void> {
  const walker = new Walker(visitor);
  for (const input of inputs) {
    const { name, label } = input;
    const prefix = inputs.length > 1 ? `${name}/` : '';
    const top = { name, label, named: true, counted: false, archives: 0, gzips: 0, prefix };
    if ('members' in input) for (const member of input.members) await walker.member(top, member);
    else await walker.item({ ...top, chunks: input.open(visitor.whole), file: input.file, size: input.size });
  }
}

class Walker {
  readonly #allowance = new Allowance();

  constructor(private readonly visitor: Visitor) {}

  async member(parent: Omit<Item, 'chunks'>, { path, size, open, file }: Member): Promise<void> {
    const inside = path
      .slice(-MAX_NAME_LENGTH)
      .replace(/^(?:\.?\/)+/, '')
      .replace(/\s/g, ' ');
    const name = parent.prefix + inside;
    const place = { name, label: `${parent.label.replace(/\/+$/, '')}/${inside}`, named: false };
    this.#allowance.takeMembers(parent.label);
    if (!open || isNoLogByName(name, this.visitor.known)) return this.visitor.skipped('not a log');
    const { counted, archives } = parent;
    await this.item({ ...place, chunks: open(), file, size, counted, archives, gzips: 0, prefix: `${name}/` });
  }

  async item(item: Item): Promise<void> {
    try {
      await this.#open(item);
    } catch (error) {
      if (error instanceof DamageError) this.visitor.lost(item, `${item.label} is damaged: ${error.message}`);
      else if (error instanceof UnreadableError && !item.named) this.visitor.lost(item, error.message);
      else throw error;
    }
  }

  async #open(unopened: Item): Promise<void> {
    const { head, chunks } = await peek(unopened.chunks, HEAD_BYTES);
    const item = { ...unopened, chunks };
    const format = formatOf(Buffer.concat(head));
    switch (format.kind) {
      case 'gzip':
        return this.#gzip(item);
      case 'tar':
        return this.#tar(item);
      case 'zip':
        return this.#zip(item);
      case 'text':
        return this.visitor.text(item, this.#measured(item), item.size === undefined);
      default:
        if (item.named) throw new InputError(`${item.label} ${format.why}`);
        if (format.kind === 'binary') return this.visitor.skipped('binary');
        return this.visitor.lost(item, `${item.label} ${format.why}`);
    }
  }

  #measured({ chunks, label, size, counted: already }: Item): Chunks {
    if (already) return chunks;
    if (size === undefined) return counted(chunks, (bytes) => this.#allowance.takeBytes(label, bytes));
    this.#allowance.takeBytes(label, size);
    return chunks;
  }

  async #gzip(item: Item): Promise<void> {
    checkDepth(item.label, item.gzips + 1);
    const { gunzip } = await import('./gzip.js');
    const chunks = counted(gunzip(item.chunks), (bytes) => this.#allowance.takeBytes(item.label, bytes));
    try {
      await this.#open({ ...item, chunks, file: undefined, size: undefined, counted: true, gzips: item.gzips + 1 });
    } finally {
      await chunks.return(undefined);
    }
  }

  async #tar(item: Item): Promise<void> {
    const archive = { ...item, counted: true, archives: item.archives + 1 };
    checkDepth(item.label, archive.archives);
    const { readTar } = await import('./tar.js');
    const announced = new Allowance();
    await readTar(this.#measured(item), (member) => {
      announced.takeBytes(item.label, member.size);
      return this.member(archive, member);
    });
  }

  async #zip(item: Item): Promise<void> {
    const archive = { ...item, counted: true, archives: item.archives + 1 };
    checkDepth(item.label, archive.archives);
    const { readZip } = await import('./zip.js');
    await readZip(
      item.file ?? (await hold(item)),
      (count) => new Allowance().takeMembers(item.label, count),
      async (members) => {
        for (const { size } of members) this.#allowance.takeBytes(item.label, size);
        for (const member of members) await this.member(archive, member);
      },
    );
  }
}

async function hold({ chunks, label }: Item): Promise<Buffer> {
  const held = await peek(chunks, LIMITS.heldZipBytes);
  if (held.length > LIMITS.heldZipBytes) {
    throw new LimitError(`${label}: too large: the limit for a zip in a pipe or an archive is 128 MiB. Save it first.`);
  }
  // Brings out the error that stopped it short.
  if (!held.complete) await drain(held.chunks);
  return Buffer.concat(held.head);
}

/** Goes through the input without reading its text, to refuse it before any real work. Returns its files' names. */
export async function survey(inputs: Input[]): Promise<Set<string>> {
  const known = new Set<string>();
  await walk(inputs, {
    whole: false,
    known,
    text: async ({ name }, chunks, unmeasured) => {
      known.add(name);
      if (unmeasured) await drain(chunks);
    },
    skipped: () => {},
    lost: () => {},
  });
  return known;
}
