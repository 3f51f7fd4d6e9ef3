import { mask, merged, shifted, type Finding } from './findings';
import { redactLocally } from './local';
import type { Redactor } from './redactor';
import type { Service } from './service';

type Signal = AbortSignal | undefined;

/** What differs between services. */
export interface Detector {
  readonly service: Service;
  /** The most UTF-16 units in one document, and the most documents in one request. */
  readonly longestDocument: number;
  readonly mostDocuments: number;
  /** One list for each document. */
  find(documents: readonly string[], signal: Signal): Promise<Finding[][]>;
  /** Rewrites a text that has findings. By default they are masked. */
  readonly replace?: (text: string, findings: Finding[], signal: Signal) => Promise<string>;
}

/** Neighbouring documents share this much, so a finding up to this long is whole in one of them. */
const OVERLAP = 500;
const SEPARATOR = '\n\n';

export function remoteRedactor(detector: Detector): Redactor {
  const redactAll: NonNullable<Redactor['redactAll']> = async (originals, { signal } = {}) => {
    const texts = originals.map(redactLocally);
    // As one text, the many short strings of a value take one request.
    const findings = await findIn(texts.join(SEPARATOR), detector, signal);
    const results: string[] = [];
    for (const [text, own] of shareOut(texts, findings)) {
      const isRewritten = detector.replace && own.length > 0;
      results.push(isRewritten ? await detector.replace(text, own, signal) : mask(text, own));
    }
    return results;
  };
  return { redactAll, redact: async (text, options) => (await redactAll([text], options))[0]! };
}

/** Half of a surrogate pair is no valid JSON text to a service. Its stand-in has the same length. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\uFFFD');
}

async function findIn(text: string, detector: Detector, signal: Signal): Promise<Finding[]> {
  const { service, longestDocument, mostDocuments } = detector;
  const windows = [...windowsOf(text, longestDocument)];
  const findings: Finding[] = [];
  while (windows.length > 0) {
    const batch = windows.splice(0, mostDocuments);
    const documents = batch.map(({ document }) => document);
    const lists = await detector.find(documents, signal);
    for (const [index, { offset, document }] of batch.entries()) {
      for (const finding of lists[index]!) {
        const { start, end } = finding;
        // Also false for a position that is no number.
        if (!(start >= 0 && start < end && end <= document.length)) throw service.unreadable();
        findings.push(shifted(finding, offset));
      }
    }
  }
  return merged(findings);
}

function* windowsOf(text: string, size: number) {
  for (let offset = 0; ; offset += size - OVERLAP) {
    const document = wellFormed(text.slice(offset, offset + size));
    // A service refuses a blank document.
    if (document.trim() !== '') yield { offset, document };
    if (offset + size >= text.length) return;
  }
}

/** Each text with its part of the findings, which are in order and count in the joined text. */
function* shareOut(texts: readonly string[], findings: readonly Finding[]) {
  let offset = 0;
  let next = 0;
  for (const text of texts) {
    const own: Finding[] = [];
    for (; next < findings.length; next++) {
      const { start, end, label } = shifted(findings[next]!, -offset);
      const part = { start: Math.max(start, 0), end: Math.min(end, text.length), label };
      if (part.start < part.end) own.push(part);
      if (end > text.length) break;
    }
    yield [text, own] as const;
    offset += text.length + SEPARATOR.length;
  }
}
