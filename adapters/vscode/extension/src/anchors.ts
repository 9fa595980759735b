/** Finding a line again in a text that has changed. */

const AROUND = 5;
/** Equal words count for as much as this many equal neighbours. */
const SAME_WORDS = 3;

export interface Anchor {
  /** The line, in the middle of its neighbours. Null is beyond an end of the text. */
  lines: (string | null)[];
  isUnique: boolean;
}

export interface Found {
  /** Counted from 1. */
  line: number;
  /** Otherwise the line was changed or removed, and this is where it stood. */
  isSame: boolean;
}

export function anchorAt(text: string, line: number): Anchor {
  const lines = linesOf(text);
  return {
    lines: Array.from({ length: 2 * AROUND + 1 }, (_, index) => lines[line - 1 - AROUND + index] ?? null),
    isUnique: lines.filter((each) => each === lines[line - 1]).length === 1,
  };
}

export function wordsOf(anchor: Anchor): string {
  return anchor.lines[AROUND] ?? "";
}

export function find(anchor: Anchor, text: string, was: number): Found {
  const [lines, words] = [linesOf(text), wordsOf(anchor)];
  const first = lines.indexOf(words);
  if (words && anchor.isUnique && first >= 0 && first === lines.lastIndexOf(words)) {
    return { line: first + 1, isSame: true };
  }
  let best = { line: Math.min(was, lines.length), isSame: false, score: 0 };
  lines.forEach((each, at) => {
    const isNeighbour = (line: string | null, index: number) =>
      index !== AROUND && line && line === lines[at - AROUND + index];
    const neighbours = anchor.lines.filter(isNeighbour).length;
    const isSame = each === words && (neighbours > 0 || at + 1 === was);
    const score = neighbours + (isSame ? SAME_WORDS : 0);
    const isNearer = Math.abs(at + 1 - was) < Math.abs(best.line - was);
    if (score > best.score || (score === best.score && isNearer)) best = { line: at + 1, isSame, score };
  });
  return best;
}

/** A line that is only indented anew is the same line. */
function linesOf(text: string): string[] {
  return text.split(/\r\n?|\n/).map((line) => line.trim().slice(0, 200));
}
