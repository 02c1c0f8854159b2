/** A progress bar that redraws itself on a terminal. In a log it prints a line every ten seconds. */
import type { Progress } from "../../shared/service/wait.ts";
import { SECOND } from "../../shared/util/clock.ts";
import { count, duration } from "../../shared/util/number-text.ts";

const WIDTH = 24;

export class ProgressBar {
  readonly #interval = process.stderr.isTTY ? SECOND / 10 : 10 * SECOND;
  readonly #started = performance.now();
  #drawn = this.#started;
  #firstRows: number | undefined;

  update({ rows, totalRows }: Progress): void {
    const now = performance.now();
    this.#firstRows ??= rows;
    if (now - this.#drawn < this.#interval) return;
    this.#drawn = now;
    const rate = ((rows - this.#firstRows) * SECOND) / (now - this.#started);
    const line = totalRows ? describe(rows, totalRows, rate) : "reading the dataset";
    this.clear();
    process.stderr.write(
      process.stderr.isTTY ? line.slice(0, (process.stderr.columns || 80) - 1) : `${line}\n`,
    );
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
}

function describe(rows: number, totalRows: number, rate: number): string {
  const share = Math.min(1, rows / totalRows);
  const bar = "█".repeat(Math.round(share * WIDTH)).padEnd(WIDTH, "░");
  const done = `${bar} ${Math.floor(share * 100)}%  ${count(rows)} rows`;
  if (rate === 0) return done;
  const perSecond = rate < 10 ? rate.toFixed(1) : count(Math.round(rate));
  return `${done}  ${perSecond}/s  ${duration(Math.max(0, totalRows - rows) / rate)} left`;
}
