import { withPage } from "./lines";

export const PAGE_BYTES = 65_536;
const PAGES_AT_ONCE = 6;

/** The server's page envelope. */
export type ResultPage = {
  data_base64: string;
  offset: number;
  total_bytes: number;
  next_offset: number;
  eof: boolean;
};

/** `texts` are the pages as stored, and `blocks` the same as lines to read. */
export type Progress = { texts: string[]; blocks: string[]; loadedBytes: number; complete: boolean };

// `Uint8Array.from` with a callback is many times slower.
function bytesOf(page: ResultPage): Uint8Array<ArrayBuffer> {
  const binary = atob(page.data_base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

const isContinuation = (byte: number) => byte >> 6 === 0b10;

/** Reads a stored result by page. Bytes are joined before they are decoded, so a character may span two pages. */
export class ResultReader {
  readonly chunks: Uint8Array<ArrayBuffer>[] = [];
  progress: Progress = { texts: [], blocks: [], loadedBytes: 0, complete: false };
  readonly #decoder = new TextDecoder();
  readonly #fetchPage: (offset: number) => Promise<ResultPage>;
  readonly #totalBytes: number;

  constructor(fetchPage: (offset: number) => Promise<ResultPage>, totalBytes: number) {
    this.#fetchPage = fetchPage;
    this.#totalBytes = totalBytes;
  }

  /** Reads the next `pages` pages, or as many as are left. A failure loses nothing that was read before. */
  async read(pages: number, onProgress?: (progress: Progress) => void): Promise<void> {
    for (let left = pages; left > 0 && !this.progress.complete; left -= PAGES_AT_ONCE) {
      const start = this.progress.loadedBytes;
      const length = Math.min(left, PAGES_AT_ONCE, Math.max(1, Math.ceil((this.#totalBytes - start) / PAGE_BYTES)));
      const batch = await Promise.all(
        Array.from({ length }, (_, index) => this.#fetchPage(start + index * PAGE_BYTES)),
      );
      for (const page of batch) this.#append(page);
      onProgress?.(this.progress);
    }
  }

  /** The last page's worth of text, from its first whole character, without reading what lies before it. */
  async end(): Promise<string> {
    const bytes = bytesOf(await this.#fetchPage(Math.max(0, this.#totalBytes - PAGE_BYTES)));
    return new TextDecoder().decode(bytes.subarray(bytes.findIndex((byte) => !isContinuation(byte))));
  }

  #append(page: ResultPage): void {
    if (page.offset !== this.progress.loadedBytes) return; // two reads overlapped
    const bytes = bytesOf(page);
    this.chunks.push(bytes);
    const text = this.#decoder.decode(bytes, { stream: !page.eof });
    this.progress = {
      texts: [...this.progress.texts, text],
      blocks: withPage(this.progress.blocks, text),
      loadedBytes: page.next_offset,
      complete: page.eof,
    };
  }
}
