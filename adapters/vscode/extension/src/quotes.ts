/** The lines that a comment is on: where they are by now, and how the comment is sent with them. */
import { type Anchor, anchorAt, find, wordsOf } from "./anchors";

const [MOST_QUOTED, LONGEST_QUOTED] = [20, 200];

export interface Lines {
  /** The last one's number when the comment was written. The anchor finds it after that. */
  line: number;
  anchor?: Anchor;
  /** For a range: the same for its first line. */
  first?: { line: number; anchor: Anchor };
  quoted?: string[];
}

export interface Located {
  first: number;
  last: number;
  isSame: boolean;
}

export function linesAt(text: string, first: number, last: number): Lines {
  const range = first < last ? { first: { line: first, anchor: anchorAt(text, first) } } : {};
  return { line: last, anchor: anchorAt(text, last), ...range, quoted: excerpt(text, first, last) };
}

/** Without a text, they are taken to be where they were. */
export function locate({ line, anchor, first, quoted }: Lines, text: string | undefined): Located {
  if (text === undefined || !anchor) return { first: first?.line ?? line, last: line, isSame: true };
  const end = find(anchor, text, line);
  if (!first) return { first: end.line, last: end.line, isSame: end.isSame };
  const start = Math.min(find(first.anchor, text, first.line).line, end.line);
  const bare = (lines: string[] = []) => lines.map((each) => each.trim()).join("\n");
  return { first: start, last: end.line, isSame: bare(excerpt(text, start, end.line)) === bare(quoted) };
}

export function titleOf({ first, last }: Located): string {
  return first < last ? `Lines ${first}–${last}` : `Line ${last}`;
}

/** Below a comment's words. */
export function quote({ anchor, quoted = anchor ? [wordsOf(anchor)] : [] }: Lines, now: Located): string {
  if (!quoted.join("").trim()) return "";
  const lead = now.isSame ? `${titleOf(now)}:` : "This has changed since. It read:";
  return ["", "", lead, ...quoted.map((each) => `> ${each}`)].join("\n");
}

function excerpt(text: string, first: number, last: number): string[] {
  const lines = text
    .split(/\r\n?|\n/)
    .slice(first - 1, last)
    .map((each) => (each.length > LONGEST_QUOTED ? `${Array.from(each).slice(0, LONGEST_QUOTED).join("")}…` : each));
  if (lines.length <= MOST_QUOTED) return lines;
  const half = MOST_QUOTED / 2;
  return [...lines.slice(0, half), `… ${lines.length - MOST_QUOTED} more …`, ...lines.slice(-half)];
}
