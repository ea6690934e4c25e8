// One guest under QEMU's software emulation. Its first serial port is the console, and its second a root shell.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MINUTES = 20;
const EC2_UUID = 'ec2e1916-9099-7caf-fd21-012345abcdef';

/** The path of a file that image.sh made. */
export function cached(name: string): string {
  if (!process.env.JOINWATCH_LAB) throw new Error('This runs only in the namespace that `npm run lab` makes.');
  return join(process.env.JOINWATCH_LAB, name);
}

interface Start {
  /** A raw disk, which the guest writes to only if `keepWrites` is set. */
  disk: string;
  keepWrites?: boolean;
  kernelArguments?: string;
  /** Resumes the guest that `save` wrote to this folder. */
  saved?: string;
}

export function startGuest(folder: string, stops: (() => unknown)[], start: Start) {
  const { disk, keepWrites, kernelArguments = '', saved } = start;
  const [consoleFile, monitor] = [join(folder, 'console.log'), join(folder, 'monitor')];
  const earlier = saved ? readFileSync(join(saved, 'console.log'), 'utf8') : '';
  writeFileSync(consoleFile, '');
  const options = [
    ['-accel', 'tcg', '-m', '2048', '-nodefaults', '-display', 'none'],
    // The guest's clock counts instructions, so that a busy host sets off none of its timeouts.
    ['-icount', 'shift=0'],
    ['-smbios', `type=1,manufacturer=Amazon EC2,uuid=${EC2_UUID},serial=${EC2_UUID}`],
    // Without randomised addresses, QEMU reuses the code that it has translated.
    ['-append', `root=/dev/vda rw console=ttyS0 norandmaps ${kernelArguments}`],
    ['-kernel', cached('vmlinuz'), '-initrd', cached('initrd')],
    ['-drive', `file=${disk},format=raw,if=virtio,cache=unsafe,snapshot=${keepWrites ? 'off' : 'on'}`],
    ['-netdev', 'tap,id=net,ifname=tap0,script=no,downscript=no', '-device', 'virtio-net-pci,netdev=net,romfile='],
    ['-serial', `file:${consoleFile}`, '-serial', 'stdio', '-monitor', `unix:${monitor},server,nowait`],
    saved ? ['-incoming', `exec:cat '${saved}/memory'`] : [],
  ];
  const qemu = spawn('qemu-system-x86_64', options.flat(), { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(qemu, 'exit');
  stops.push(() => qemu.kill('SIGKILL') && exited);
  let output = '';
  qemu.stdout.setEncoding('utf8').on('data', (text) => (output += text));

  const readConsole = () => earlier + readFileSync(consoleFile, 'utf8');

  async function until(what: string, condition: () => boolean) {
    for (const deadline = Date.now() + PATIENCE_MINUTES * 60_000; !condition(); await sleep(500)) {
      const isAlive = qemu.exitCode === null && !readConsole().includes('end Kernel panic');
      if ((isAlive && Date.now() < deadline) || condition()) continue;
      throw new Error(`The guest did not ${what}. Its console ends:\n${readConsole().slice(-3000)}`);
    }
  }

  return {
    readConsole,
    /** Input that arrives while the guest's memory is being loaded is lost. */
    async untilResumed() {
      await until('start', () => existsSync(monitor));
      let status = '';
      const socket = connect(monitor).on('data', (text) => (status += text));
      await until('resume', () => status.includes('status: running') || void socket.write('cont\ninfo status\n'));
      socket.destroy();
    },
    untilConsoleShows: (line: RegExp) => until(`print ${line}`, () => line.test(readConsole())),
    /** Runs a script as root, and returns its standard output. */
    async run(script: string) {
      const end = randomUUID();
      output = '';
      qemu.stdin.write(`(\n${script}\n) </dev/null; echo ${end}\n`);
      await until('finish a command', () => output.includes(end));
      return output.slice(0, output.indexOf(end));
    },
    /** Ends the guest, and keeps its memory and its console in a folder. */
    async save(to: string) {
      // A guest that was saved while running has panicked on resuming, so it is stopped first.
      // The monitor reads its next command once the migration is over.
      connect(monitor)
        .resume()
        .write(`stop\nmigrate_set_parameter max-bandwidth 10G\nmigrate "exec:cat >'${to}/memory'"\nquit\n`);
      await exited;
      writeFileSync(join(to, 'console.log'), readConsole());
    },
  };
}
